"""One control for each option of Recipe, made from its type, its default and its description."""

from collections.abc import Collection, Sequence
from enum import Enum
from typing import Any

import gradio as gr
from gradio.components import Component
from pydantic.fields import FieldInfo

from nabi.labels import RECIPE_OPTIONS
from nabi.texts import Texts
from trainer.recipe import Recipe


def option_label(t: Texts, name: str) -> str:
    """An option that has no text yet goes by its name."""
    return t(RECIPE_OPTIONS[name]) if name in RECIPE_OPTIONS else name.replace("_", " ").capitalize()


def option_choices(t: Texts, name: str) -> list[tuple[str, str]]:
    values = type(Recipe.model_fields[name].default)
    return [(t.recipe(member.value), member.value) for member in values]


class RecipeControls:
    def __init__(self, t: Texts, without: Collection[str] = ()) -> None:
        options = {name: option for name, option in Recipe.model_fields.items() if name not in without}
        with gr.Row(elem_classes="options"):
            self._controls = {name: _control(t, name, option) for name, option in options.items()}
        self.inputs = list(self._controls.values())

    def recipe(self, values: Sequence[Any]) -> Recipe:
        """A field that was left empty keeps its default."""
        given = zip(self._controls, values, strict=True)
        return Recipe.of(**{name: value for name, value in given if value not in (None, "")})


def _control(t: Texts, name: str, option: FieldInfo) -> Component:
    default = option.default
    label = option_label(t, name)
    if isinstance(default, bool):
        return gr.Checkbox(default, label=label)
    if isinstance(default, Enum):
        choices = option_choices(t, name)
        return gr.Dropdown(choices, value=default.value, label=label, filterable=False)
    if isinstance(default, int | float):
        step = 1 if option.annotation is int else (default or 1) / 10
        return gr.Number(default, label=label, step=step)
    return gr.Textbox(default, label=label)
