"""The verdict settings. Only the fields that the person changed are saved, so they overwrite nobody's edit."""

import json
from typing import Any

import gradio as gr
from pydantic import TypeAdapter, ValidationError

from gallery.store.roles import Person
from gallery.store.settings import Settings
from nabi.web.bench.page import Done, Page, Updates, kept_in_browser
from nabi.web.forms import wrong_field
from reid_core.matching.verdict import STRANGER_RATES


def add_settings(page: Page) -> None:
    t = page.t
    gr.Markdown(f"## {t('training.verdicts')}")
    with gr.Row():
        rates = [(f"{100 * rate:g}%", rate) for rate in STRANGER_RATES]
        controls: dict[str, Any] = {
            "stranger_rate": gr.Dropdown(rates, label=t("training.stranger_rate"), filterable=False),
            "retrain_after": gr.Number(label=t("training.retrain_after")),
            # A Number cannot be empty until somebody has emptied it.
            "fixed_threshold": gr.Textbox(label=t("training.fixed"), max_lines=1),
        }
    button = gr.Button(t("app.save"))
    shown = kept_in_browser()
    outputs = [shown, *controls.values()]

    def draw() -> Updates:
        version = page.gallery.version()
        settings = page.gallery.settings
        values = {name: getattr(settings, name) for name in controls}
        typed = values | {"fixed_threshold": str(settings.fixed_threshold or "")}
        return {shown: f"{version} {json.dumps(values)}"} | {controls[name]: value for name, value in typed.items()}

    def save(by: Person, shown_values: str, *typed: Any) -> Done:
        before = json.loads(shown_values.partition(" ")[2])
        values = {name: _parsed(name, value) for name, value in zip(controls, typed, strict=True)}
        changes = {name: value for name, value in values.items() if value != before[name]}
        if not changes:
            return Done(t("notice.same_settings"), draw())
        page.gallery.change_settings(by, **changes)
        return Done(t("notice.saved"), draw())

    page.view(draw, outputs, on=[page.blocks.load])
    page.action(button, save, outputs, outputs, seen=shown)


def _parsed(name: str, value: Any) -> Any:
    try:
        return TypeAdapter(Settings.__annotations__[name]).validate_python(None if value == "" else value)
    except ValidationError:
        raise wrong_field(name) from None
