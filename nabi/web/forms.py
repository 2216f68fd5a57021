"""Turns a form's texts into the arguments that a handler's signature asks for."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError, create_model

from reid_core.errors import NabiError

LARGEST_NUMBER = 2**40  # far above any id, and small enough for SQLite after a page number is multiplied
Form = dict[str, list[str]]  # a field may be sent several times


def wrong_field(name: object) -> NabiError:
    return NabiError("The field {name} is missing or wrong.", name=name)


def model_of(handler: Callable[..., object]) -> type[BaseModel]:
    """A field for each parameter but the first, which is the call."""
    _call, *parameters = inspect.signature(handler).parameters.values()
    fields: dict[str, Any] = {}
    for parameter in parameters:
        default = ... if parameter.default is parameter.empty else parameter.default  # to pydantic, ... is "required"
        fields[parameter.name] = (parameter.annotation, default)
    return create_model("Form", **fields)


def read_arguments(model: type[BaseModel], form: Form) -> dict[str, Any]:
    given: dict[str, object] = {}
    for name, field in model.model_fields.items():
        if get_origin(field.annotation) is list:
            given[name] = form.get(name, [])
        elif name in form:
            text = form[name][-1]
            may_be_none = type(None) in get_args(field.annotation)
            given[name] = None if may_be_none and not text else text
    try:
        arguments = dict(model(**given))
    except ValidationError as error:
        raise wrong_field(error.errors()[0]["loc"][0]) from None
    for name, value in arguments.items():
        if isinstance(value, int) and not 0 <= value < LARGEST_NUMBER:
            raise wrong_field(name)
    return arguments


def ids_in(text: str) -> list[int]:
    """Several ids in one field are written as 4-5-6."""
    return [int(part) for part in text.split("-") if part.isdecimal()]


def moment_in(milliseconds: str) -> datetime | None:
    """A browser's time. It gives 0 for a file whose time it does not know."""
    with suppress(ValueError, OverflowError, OSError):
        if int(milliseconds) > 0:
            return datetime.fromtimestamp(int(milliseconds) / 1000, UTC)
    return None
