"""Calling a handler with no server."""

from gallery.store.roles import OPERATOR
from nabi.texts import Texts
from nabi.web.handlers import HANDLERS, Call


def answer(site, handler, query="", by=OPERATOR):
    reply = HANDLERS[handler].answer(Call(site, by, Texts("en"), "").with_query(query))
    assert reply.error is None
    return reply
