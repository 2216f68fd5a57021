"""The models, what people made of their suggestions, rolling back, and taking one away."""

import gradio as gr

from gallery.recognition.models import Model, Uptake
from gallery.store.roles import Person
from nabi.web.bench.page import Done, Page, Updates
from nabi.web.bench.text_table import text_table
from nabi.web.bench.wording import moment
from nabi.web.texts import Texts
from reid_core.errors import NabiError
from trainer import jobs
from trainer.recipe import Recipe

COLUMNS = {
    "bench.model": 90,
    "training.status": 100,
    "training.backbone": 140,
    "training.recipe": 240,
    "bench.added": 210,
    "bench.uptake": 320,
}


def add_models(page: Page) -> None:
    t, gallery = page.t, page.gallery
    table = text_table({t(key): width for key, width in COLUMNS.items()}, "models")
    with gr.Row(elem_classes="ends"):
        choice = gr.Dropdown([], label=t("bench.roll_back_to"), filterable=False, scale=3)
        button = gr.Button(t("training.roll_back"))

    gr.Markdown(f"## {t('bench.take_away')}\n{t('bench.take_away_hint')}")
    with gr.Row():
        gr.Button(t("bench.export_model"), link="/bench/model.zip")
        gr.Button(t("bench.export_embeddings"), link="/bench/embeddings.npz")

    def draw() -> Updates:
        models, live = gallery.models.all(), gallery.models.live()
        uptake = gallery.models.uptake()
        unnamed_visits = {run.id: run.result.unnamed_visits for run in page.runs.all()}
        rows = [
            [
                model.id,
                t("training.is_live") if model.id == live.id else "",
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
        run = jobs.roll_back(gallery, model_id, by)
        return Done(t("notice.started") if run else t("notice.live", model=model_id), {choice: None})

    page.view(draw, [table, choice])
    page.action(button, roll_back, [choice], [choice])


def _recipe(t: Texts, model: Model, unnamed_visits: int = 0) -> str:
    name = t.recipe(Recipe.of(**model.recipe).name)
    return f"{name} · {t('training.unnamed_visits', n=unnamed_visits)}" if unnamed_visits else name


def _uptake(t: Texts, used: Uptake | None) -> str:
    if used is None:
        return ""
    return t("training.uptake", took=used.took_first, named=used.named, overruled=used.overruled, matches=used.matches)
