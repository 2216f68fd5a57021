"""The bench's tabs, and what is on each."""

import gradio as gr

from nabi.texts import Texts
from nabi.web.bench.page import Page
from nabi.web.bench.progress import Progress
from nabi.web.bench.tabs.backbones import add_comparison, add_switch
from nabi.web.bench.tabs.experiments import add_experiments
from nabi.web.bench.tabs.models import add_models, add_settings
from nabi.web.bench.tabs.reports import REPORTS_TAB, Reports, add_run_list
from nabi.web.bench.tabs.retraining import add_retraining
from nabi.web.bench.tabs.tuning import add_tuning
from nabi.web.rendering import render
from nabi.web.site import Site

FONTS = ["system-ui", "Apple SD Gothic Neo", "Noto Sans CJK KR", "Malgun Gothic", "sans-serif"]
# The colours of static/styles/base.css, and only fonts that the reader has.
THEME = gr.themes.Default(
    primary_hue="orange",
    neutral_hue="stone",
    font=FONTS,
    font_mono=FONTS,  # of tables, where a fixed width wastes room
).set(
    body_background_fill="#faf6f0",
    body_background_fill_dark="#171412",
    body_text_color_subdued="#6b5f55",
    body_text_color_subdued_dark="#b5a99d",
    color_accent="#c9560f",
    button_primary_background_fill="#b4470f",
    button_primary_background_fill_dark="#b4470f",
)


def build_bench(site: Site, t: Texts) -> gr.Blocks:
    with gr.Blocks(title=f"{t('Training')} · {t('Nabi')}", analytics_enabled=False) as blocks:
        gr.HTML(render(t, "bench/heading"), padding=False, js_on_load=f"document.documentElement.lang = '{t.language}'")
        page = Page(site, t, blocks)
        progress = Progress(page)
        with gr.Tabs() as tabs:
            with gr.Tab(t("Overview"), id="overview"):
                retrained = add_retraining(page, progress)
            with gr.Tab(t("Experiments"), id="experiments"):
                experiment = add_experiments(page, progress)
            with gr.Tab(t("Reports"), id=REPORTS_TAB):
                add_run_list(page)
                reports = Reports(page)
            with gr.Tab(t("Models"), id="models"):
                add_models(page)
                add_settings(page)
            with gr.Tab(t("Backbones"), id="backbones"):
                comparison = add_comparison(page, progress)
                add_switch(page, progress)
            with gr.Tab(t("Tuning", context="kind of run"), id="tuning"):
                tuned = add_tuning(page, progress)
        for outcome in (retrained, experiment.outcome, comparison.outcome, tuned):
            reports.open_from(outcome, tabs)
        progress.finish()
        page.finish(tabs)
    # Outside Gradio's queue each event is one request, so the guard checks the person again for every one.
    for event in blocks.fns.values():
        event.queue = False
        event.api_visibility = "private"
    return blocks
