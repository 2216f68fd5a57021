"""Every call that a browser can make is a function registered here with its permission, and is a Gradio event."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, get_args, get_origin
from urllib.parse import parse_qs

from pydantic import BaseModel, ValidationError, create_model

from gallery.gallery import Gallery
from gallery.store.error_messages import explain
from gallery.store.history import Change
from gallery.store.roles import NotAllowed, Permission, Person
from gallery.store.undo import UndoBlocked
from nabi.web.site import Site
from nabi.web.texts import Texts
from reid_core.errors import NabiError

LARGEST_NUMBER = 2**40


@dataclass(frozen=True)
class Call:
    site: Site
    person: Person
    texts: Texts
    origin: str  # the address that the browser used
    form: dict[str, list[str]] = field(default_factory=dict)

    @property
    def gallery(self) -> Gallery:
        return self.site.gallery

    @property
    def fields(self) -> dict[str, str]:
        """For forms whose fields are not fixed."""
        return {name: values[-1] for name, values in self.form.items()}

    def screen(self, template: str, /, **context: Any) -> "Reply":
        return Reply(html=self.texts.render(template, person=self.person, site=self.site, **context))

    def notice(self, key: str, change: Change | None = None, *, go: str | None = None, **values: object) -> "Reply":
        """Say what was done, offer its undo, and show the page again, or the one at `go`."""
        values = {"subject": change.subject if change else ""} | values
        return Reply(notice=self.texts(f"notice.{key}", **values), undo=change.id if change else None, go=go)


@dataclass(frozen=True)
class Reply:
    html: str | None = None
    notice: str | None = None
    undo: int | None = None
    go: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Handler:
    function: Callable[..., Reply]
    permission: Permission
    is_page: bool  # only these are called from an address, so a link can never change anything
    arguments: type[BaseModel]

    def answer(self, site: Site, person: Person, texts: Texts, origin: str, query: str) -> Reply:
        call = Call(site, person, texts, origin, parse_qs(query, keep_blank_values=True))
        try:
            if not person.may(self.permission):
                raise NotAllowed
            reply = self.function(call, **self._checked(call.form))
            if not self.is_page and reply.go and reply.go.startswith("#/"):
                name, _, query = reply.go.removeprefix("#/").partition("?")
                return replace(reply, html=HANDLERS[f"page_{name}"].answer(site, person, texts, origin, query).html)
            return reply
        except Exception as error:
            message = texts.error(explain(error))
            if isinstance(error, UndoBlocked):
                message += "".join(f"\n#{e.id} {texts(f'action.{e.action}')}: {e.subject}" for e in error.later)
            return Reply(error=message, html=call.screen("problem", message=message).html if self.is_page else None)

    def _checked(self, form: dict[str, list[str]]) -> dict[str, Any]:
        given: dict[str, object] = {}
        for name, spec in self.arguments.model_fields.items():
            if get_origin(spec.annotation) is list:
                given[name] = form.get(name, [])
            elif name in form:
                given[name] = form[name][-1] or (None if type(None) in get_args(spec.annotation) else "")
        try:
            values = dict(self.arguments(**given))
        except ValidationError as error:
            raise NabiError("The field {name} is missing or wrong.", name=error.errors()[0]["loc"][0]) from None
        for name, value in values.items():
            if isinstance(value, int) and not 0 <= value < LARGEST_NUMBER:
                raise NabiError("The field {name} is missing or wrong.", name=name)
        return values


HANDLERS: dict[str, Handler] = {}
F = TypeVar("F", bound=Callable[..., Reply])


def _registering(permission: Permission, prefix: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        parameters = list(inspect.signature(function).parameters.values())[1:]
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
        }
        HANDLERS[prefix + function.__name__] = Handler(
            function, permission, bool(prefix), create_model("Form", **fields)
        )
        return function

    return register


def page(permission: Permission) -> Callable[[F], F]:
    """A screen at #/its_name. It changes no label."""
    return _registering(permission, "page_")


def action(permission: Permission) -> Callable[[F], F]:
    """What a form with data-call="its_name" does."""
    return _registering(permission, "")
