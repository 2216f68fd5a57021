"""The models, with rolling back and taking one away, and the settings of their verdicts."""

import json
from typing import Any

import gradio as gr
from pydantic import TypeAdapter, ValidationError

from gallery.recognition.models import Model, Uptake
from gallery.store.roles import Person
from gallery.store.settings import Settings
from nabi.labels import Text
from nabi.texts import Texts
from nabi.web.bench.page import Done, Page, Updates, kept_in_browser
from nabi.web.bench.text_table import text_table
from nabi.web.bench.wording import moment
from nabi.web.forms import wrong_field
from reid_core.errors import NabiError
from reid_core.matching.verdict import STRANGER_RATES
from trainer.jobs import background
from trainer.recipe import Recipe

COLUMNS = {
    Text("Model"): 90,
    Text("Status"): 100,
    Text("Backbone"): 140,
    Text("Recipe"): 240,
    Text("Made", context="model"): 210,
    Text("Uptake"): 320,
}


def add_models(page: Page) -> None:
    t, gallery = page.t, page.gallery
    table = text_table({t(title): width for title, width in COLUMNS.items()}, "models")
    with gr.Row(elem_classes="ends"):
        choice = gr.Dropdown([], label=t("Another model"), filterable=False, scale=3)
        button = gr.Button(t("Put live"))

    hint = t(
        "The model is one ONNX file from a cat's crop to its embedding, with its preprocessing, calibration and "
        "licence. It may take a minute before the download starts."
    )
    gr.Markdown(f"## {t('Take the live model away')}\n{hint}")
    with gr.Row():
        gr.Button(t("Export the model"), link="/bench/model.zip")
        gr.Button(t("Download embeddings with labels"), link="/bench/embeddings.npz")

    def draw() -> Updates:
        models, live = gallery.models.all(), gallery.models.live()
        uptake = gallery.models.uptake()
        unnamed_visits = {run.id: run.result.unnamed_visits for run in page.runs.all()}
        rows = [
            [
                model.id,
                t("Live", context="model") if model.id == live.id else "",
                model.backbone.name,
                _recipe(t, model, unnamed_visits.get(model.run_id or 0, 0)),
                moment(page, model.added_at),
                _uptake(t, uptake.get(model.id)),
            ]
            for model in models
        ]
        others = [
            (f"{model.id} · {model.backbone.name} · {_recipe(t, model)}", model.id)
            for model in models
            if model.id != live.id
        ]
        return {table: rows, choice: gr.update(choices=others)}

    def roll_back(by: Person, model_id: int | None) -> Done:
        if model_id is None:
            raise NabiError("Choose a model first.")
        run = background.roll_back(gallery, model_id, by)
        return Done(t("The run has started.") if run else t("Model {model} is live.", model=model_id), {choice: None})

    page.view(draw, [table, choice])
    page.action(button, roll_back, [choice], [choice])


def _recipe(t: Texts, model: Model, unnamed_visits: int = 0) -> str:
    name = t.recipe(Recipe.of(**model.recipe).name)
    return f"{name} · {t('Unnamed visits that it learnt from: {n}.', n=unnamed_visits)}" if unnamed_visits else name


def _uptake(t: Texts, used: Uptake | None) -> str:
    if used is None:
        return ""
    return t(
        "first suggestion taken {took} of {named} times; match overruled {overruled} of {matches}",
        took=used.took_first,
        named=used.named,
        overruled=used.overruled,
        matches=used.matches,
    )


def add_settings(page: Page) -> None:
    t = page.t
    gr.Markdown(f"## {t('Verdicts')}")
    with gr.Row():
        rates = [(f"{100 * rate:g}%", rate) for rate in STRANGER_RATES]
        controls: dict[str, Any] = {
            "stranger_rate": gr.Dropdown(rates, label=t("New cats that may be called a match"), filterable=False),
            "retrain_after": gr.Number(label=t("Retrain after this many labels (0: never)")),
            # A Number cannot be empty until somebody has emptied it.
            "fixed_threshold": gr.Textbox(label=t("One fixed cosine instead (for research)"), max_lines=1),
        }
    button = gr.Button(t("Save"))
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
            return Done(t("No setting was changed."), draw())
        page.gallery.change_settings(by, **changes)
        return Done(t("Saved."), draw())

    page.view(draw, outputs, on=[page.blocks.load])
    page.action(button, save, outputs, outputs, seen=shown)


def _parsed(name: str, value: Any) -> Any:
    try:
        return TypeAdapter(Settings.__annotations__[name]).validate_python(None if value == "" else value)
    except ValidationError:
        raise wrong_field(name) from None
