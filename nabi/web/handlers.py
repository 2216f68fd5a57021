"""Every call that a browser can make is a function registered here with its permission, and is a Gradio event."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any, TypeVar
from urllib.parse import parse_qs

from pydantic import BaseModel

from gallery.catalogue.cats import NameTaken
from gallery.gallery import Gallery
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.error_messages import explain
from gallery.store.history.changes import Change
from gallery.store.history.staleness import Stale, Superseded
from gallery.store.history.undo import UndoBlocked
from gallery.store.history.versions import Version
from gallery.store.roles import Permission, Person
from nabi.hosting import Host
from nabi.labels import Text
from nabi.texts import Texts
from nabi.web.forms import Form, model_of, moment_in, read_arguments
from nabi.web.rendering import render
from nabi.web.replies import Reply
from nabi.web.site import Site
from nabi.web.uploads.files import Uploads

PAGE_PREFIX = "page_"  # of a page's name in HANDLERS
ADDRESS_PREFIX = "#/"  # of a page's address in the browser
LONGEST_ACTION_ID = 64


@dataclass(frozen=True)
class Call:
    """Who calls a handler, and with what."""

    site: Site
    person: Person
    texts: Texts
    origin: str  # the address that the browser used
    form: Form = field(default_factory=dict)
    browser_token: str = ""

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

    @property
    def tapped_at(self) -> datetime | None:
        """By the browser's clock. An action may have waited in an outbox since."""
        return moment_in(self.fields.get("_at", ""))

    def with_query(self, query: str) -> "Call":
        return replace(self, form=parse_qs(query, keep_blank_values=True))

    def once(self, action_id: str, work: Callable[[], Reply], *, slow: bool) -> Reply:
        """The reply that this action got the first time. If this is the first time, `work` makes it."""
        return self.site.first_replies.once(self.gallery.receipts, action_id, self.person, self.texts, work, slow=slow)

    def render(self, template: str, /, **context: Any) -> str:
        return render(self.texts, template, person=self.person, site=self.site, **context)

    def screen(self, template: str, /, **context: Any) -> Reply:
        return Reply(html=self.render(template, **context))

    def notice(
        self,
        text: str | Text,
        change: Change | None = None,
        *,
        go: str | None = None,
        back: bool = False,
        **values: Any,
    ) -> Reply:
        """Say what was done, offer its undo, and show the page again, or the one at `go`.

        `text` is English, and may hold the change's {subject}.
        """
        if change is None:
            return Reply(notice=self.texts(text, **values), go=go, back=back)
        if change.id is None:
            text = Text("It was so already; nothing changed.")
        return Reply(
            notice=self.texts(text, subject=change.subject, **values),
            warnings=[self.texts.say(remark) for remark in change.remarks],
            undo=change.id,
            go=go,
            back=back,
        )


@dataclass(frozen=True)
class Handler:
    function: Callable[..., Reply]
    permission: Permission
    is_page: bool  # only pages are called from an address, so a link can never change anything
    arguments: type[BaseModel]
    slow: bool

    def answer(self, call: Call) -> Reply:
        return self._show(call) if self.is_page else self._act(call)

    def _run(self, call: Call) -> Reply:
        call.person.require(self.permission)
        return self.function(call, **read_arguments(self.arguments, call.form))

    def _show(self, call: Call) -> Reply:
        try:
            version = call.gallery.version()  # read first, so that it is never newer than what is drawn
            was_importing = call.site.is_importing
            reply = self._run(call)
            if was_importing and not call.site.is_importing:
                # It would say that the import is done, beside what it read before that, and not be drawn again.
                return self._show(call)
            return replace(reply, version=str(version))
        except Exception as error:
            message = call.texts.say(explain(error))
            return replace(call.screen("problem", message=message), error=message)

    def _act(self, call: Call) -> Reply:
        try:
            call = replace(call, person=_as_sent(call))
            return _with_next_page(call, self._run_once(call))
        except Superseded as superseded:
            return Reply(notice=call.texts.say(superseded))
        except Stale as stale:
            return Reply(question=call.render("stale", stale=stale, version=call.gallery.version()))
        except Unconfirmed as asked:
            # Only an action about sightings can go to a cat that has the name, in place of a new one.
            holders = asked.holders if isinstance(asked, NameTaken) else []
            return Reply(question=call.render("consent", asked=asked, holders=holders, naming="sighting" in call.form))
        except Exception as error:
            return Reply(error=_message_for(error, call.texts))

    def _run_once(self, call: Call) -> Reply:
        action_id = call.fields.get("_id", "")[:LONGEST_ACTION_ID]
        if not action_id:  # a search while typing, which changes nothing
            return self._run(call)
        work = partial(self._run, call)
        return call.once(action_id, work, slow=self.slow)


HANDLERS: dict[str, Handler] = {}
F = TypeVar("F", bound=Callable[..., Reply])


def page(permission: Permission) -> Callable[[F], F]:
    """A screen at #/its_name. It changes no label."""
    return _registering(permission, is_page=True, slow=False)


def action(permission: Permission, *, slow: bool = False) -> Callable[[F], F]:
    """What a form with data-call="its_name" does. It runs in one transaction with its receipt, unless it is `slow`."""
    return _registering(permission, is_page=False, slow=slow)


def _registering(permission: Permission, *, is_page: bool, slow: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        name = PAGE_PREFIX + function.__name__ if is_page else function.__name__
        HANDLERS[name] = Handler(function, permission, is_page, model_of(function), slow)
        return function

    return register


def _as_sent(call: Call) -> Person:
    """The person, with the version that their form showed, when they tapped, and their answers to questions."""
    seen = call.fields.get("_seen")
    answers = [consent for consent in Consent if consent in call.form.get("_agree", [])]
    person = call.person.having_seen(Version.parse(seen) if seen else None)
    return person.tapping_at(call.tapped_at).agreeing(*answers)


def _with_next_page(call: Call, reply: Reply) -> Reply:
    """Send along the page that an action leads to, which saves the browser a second call."""
    if reply.go is None or reply.back:
        return replace(reply, version=str(call.gallery.version()))
    name, _, query = reply.go.removeprefix(ADDRESS_PREFIX).partition("?")
    next_page = HANDLERS[PAGE_PREFIX + name].answer(call.with_query(query))
    return replace(reply, html=next_page.html, version=next_page.version)


def _message_for(error: Exception, texts: Texts) -> str:
    lines = [texts.say(explain(error))]
    if isinstance(error, UndoBlocked):
        for entry in error.later:
            what = texts.label(entry.action)
            lines.append(f"#{entry.id} {what}: {entry.subject}")
    return "\n".join(lines)
