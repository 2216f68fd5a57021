"""One control for each option of Recipe, made from its type and its default."""

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any

import gradio as gr
from gradio.components import Component

from nabi.labels import RECIPE_OPTIONS
from nabi.texts import Texts
from trainer.recipe import Recipe


class RecipeControls:
    """Each takes one value."""

    def __init__(self, t: Texts, usual: Recipe | None = None, names: Iterable[str] = ()) -> None:
        self._usual = usual or Recipe()
        with gr.Row(elem_classes="options"):
            self._controls = {name: self._control(t, name) for name in names or Recipe.model_fields}
        self.inputs = list(self._controls.values())

    def recipe(self, values: Sequence[Any]) -> Recipe:
        """A field that was left empty keeps its default."""
        given = zip(self._controls, values, strict=True)
        return self._usual.but(**{name: value for name, value in given if value not in (None, "")})

    def _control(self, t: Texts, name: str) -> Component:
        default, label = getattr(self._usual, name), _label(t, name)
        if isinstance(default, bool):
            return gr.Checkbox(default, label=label)
        if isinstance(default, Enum):
            return gr.Dropdown(_choices(t, default), value=default.value, label=label, filterable=False)
        step = 1 if Recipe.model_fields[name].annotation is int else (default or 1) / 10
        return gr.Number(default, label=label, step=step)


class ListControls:
    """Each takes any number of values. Those that are not `shown` are folded away."""

    def __init__(self, t: Texts, shown: Sequence[str], folded_under: str) -> None:
        with gr.Row():
            self._controls = {name: self._control(t, name, min_width=260) for name in shown}
        with gr.Accordion(folded_under, open=False), gr.Row(elem_classes="options"):
            self._controls |= {name: self._control(t, name) for name in Recipe.model_fields if name not in shown}
        self.inputs = list(self._controls.values())

    def lists(self, values: Sequence[Any]) -> dict[str, list[Any]]:
        return {
            name: value.replace(",", " ").split() if isinstance(value, str) else value
            for name, value in zip(self._controls, values, strict=True)
        }

    def _control(self, t: Texts, name: str, min_width: int = 160) -> Component:
        default, label = Recipe.model_fields[name].default, _label(t, name)
        if isinstance(default, bool):
            choices = [(t("off"), str(False)), (t("on"), str(True))]
            return gr.CheckboxGroup(choices, value=[str(default)], label=label, min_width=min_width)
        if isinstance(default, Enum):
            return gr.CheckboxGroup(_choices(t, default), value=[default.value], label=label, min_width=min_width)
        return gr.Textbox(str(default), label=label, max_lines=1, min_width=min_width)


def _label(t: Texts, name: str) -> str:
    """An option that has no text yet goes by its name."""
    return t(RECIPE_OPTIONS[name]) if name in RECIPE_OPTIONS else name.replace("_", " ").capitalize()


def _choices(t: Texts, member: Enum) -> list[tuple[str, str]]:
    return [(t.recipe(one.value), one.value) for one in type(member)]
