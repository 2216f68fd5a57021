"""A command's options, made from the fields of a recipe."""

import inspect
from collections.abc import Callable, Iterable
from enum import Enum
from inspect import Parameter
from typing import Any

import typer

from trainer.recipe import Options, Recipe

Command = Callable[..., None]


def with_options(*groups: Iterable[Parameter]) -> Callable[[Command], Command]:
    """Give a command these, in place of its `**options`."""
    added = [parameter for group in groups for parameter in group]

    def decorate(command: Command) -> Command:
        *own, _options = inspect.signature(command).parameters.values()
        command.__annotations__ |= {parameter.name: parameter.annotation for parameter in added}
        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        return command

    return decorate


def single_options(usual: Options, names: Iterable[str]) -> list[Parameter]:
    """Each takes one value, by default that of `usual`."""
    fields = type(usual).model_fields
    return [
        _parameter(name, fields[name].annotation, typer.Option(getattr(usual, name), help=fields[name].description))
        for name in names
    ]


def listed_options(names: Iterable[str]) -> list[Parameter]:
    """Each takes a list of a recipe's values, which `words` splits."""
    parameters = []
    for name in names:
        field = Recipe.model_fields[name]
        choices = f": {', '.join(one.value for one in type(field.default))}" if isinstance(field.default, Enum) else ""
        option = typer.Option(
            None, metavar="A,B", help=f"{field.description}{choices}", show_default=str(field.default)
        )
        parameters.append(_parameter(name, list[str] | None, option))
    return parameters


def words(lists: Iterable[str] | None) -> tuple[str, ...]:
    return tuple(word.strip() for text in lists or [] for word in text.split(",") if word.strip())


def _parameter(name: str, annotation: Any, option: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=annotation)
