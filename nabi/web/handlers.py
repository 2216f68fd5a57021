"""Every call that a browser can make is a function registered here with its permission, and is a Gradio event."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar
from urllib.parse import parse_qs

from pydantic import BaseModel

from gallery.gallery import Gallery
from gallery.store.error_messages import explain
from gallery.store.history import Change
from gallery.store.roles import Permission, Person
from gallery.store.undo import UndoBlocked
from nabi.hosting import Host
from nabi.web.forms import Form, model_of, read_arguments
from nabi.web.site import Site
from nabi.web.texts import Texts
from nabi.web.uploads import Uploads

PAGE_PREFIX = "page_"  # of a page's name in HANDLERS
ADDRESS_PREFIX = "#/"  # of a page's address in the browser


@dataclass(frozen=True)
class Reply:
    """What the page's script is to do."""

    html: str | None = None  # markup to show
    notice: str | None = None
    undo: int | None = None  # the change that the notice offers to undo
    go: str | None = None  # the address to go to
    error: str | None = None


@dataclass(frozen=True)
class Call:
    """Who calls a handler, and with what."""

    site: Site
    person: Person
    texts: Texts
    origin: str  # the address that the browser used
    form: Form = field(default_factory=dict)

    @property
    def gallery(self) -> Gallery:
        return self.site.gallery

    @property
    def host(self) -> Host:
        return self.site.host

    @property
    def uploads(self) -> Uploads:
        return self.site.uploads

    @property
    def fields(self) -> dict[str, str]:
        """Each field's last value, for forms whose fields are not fixed."""
        return {name: values[-1] for name, values in self.form.items()}

    def with_query(self, query: str) -> "Call":
        return replace(self, form=parse_qs(query, keep_blank_values=True))

    def screen(self, template: str, /, **context: Any) -> Reply:
        return Reply(html=self.texts.render(template, person=self.person, site=self.site, **context))

    def notice(self, key: str, change: Change | None = None, *, go: str | None = None, **values: object) -> Reply:
        """Say what was done, offer its undo, and show the page again, or the one at `go`."""
        values.setdefault("subject", change.subject if change else "")
        return Reply(notice=self.texts(f"notice.{key}", **values), undo=change.id if change else None, go=go)


@dataclass(frozen=True)
class Handler:
    function: Callable[..., Reply]
    permission: Permission
    is_page: bool  # only pages are called from an address, so a link can never change anything
    arguments: type[BaseModel]

    def answer(self, call: Call) -> Reply:
        try:
            call.person.require(self.permission)
            reply = self.function(call, **read_arguments(self.arguments, call.form))
            return reply if self.is_page else _with_next_page(call, reply)
        except Exception as error:
            message = _message_for(error, call.texts)
            if self.is_page:
                return replace(call.screen("problem", message=message), error=message)
            return Reply(error=message)


HANDLERS: dict[str, Handler] = {}
F = TypeVar("F", bound=Callable[..., Reply])


def page(permission: Permission) -> Callable[[F], F]:
    """A screen at #/its_name. It changes no label."""
    return _registering(permission, is_page=True)


def action(permission: Permission) -> Callable[[F], F]:
    """What a form with data-call="its_name" does."""
    return _registering(permission, is_page=False)


def _registering(permission: Permission, *, is_page: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        name = PAGE_PREFIX + function.__name__ if is_page else function.__name__
        HANDLERS[name] = Handler(function, permission, is_page, model_of(function))
        return function

    return register


def _with_next_page(call: Call, reply: Reply) -> Reply:
    """Send along the page that an action leads to, which saves the browser a second call."""
    if reply.go is None or not reply.go.startswith(ADDRESS_PREFIX):
        return reply
    name, _, query = reply.go.removeprefix(ADDRESS_PREFIX).partition("?")
    next_page = HANDLERS[PAGE_PREFIX + name].answer(call.with_query(query))
    return replace(reply, html=next_page.html)


def _message_for(error: Exception, texts: Texts) -> str:
    lines = [texts.error(explain(error))]
    if isinstance(error, UndoBlocked):
        for entry in error.later:
            what = texts(f"action.{entry.action}")
            lines.append(f"#{entry.id} {what}: {entry.subject}")
    return "\n".join(lines)
