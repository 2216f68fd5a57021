"""What an admin does on the bench, in a browser or without one."""

import json
import re

from playwright.sync_api import expect

from tests.support.pages import press

EVENT = "/bench/en/gradio_api/run/predict"


def open_bench(page, tab=None):
    press(page, "Admin")
    press(page, "Training")
    return on_the_bench(page, tab)


def on_the_bench(page, tab=None):
    page.get_by_text("Live: model").wait_for()
    if tab:
        open_tab(page, tab)
    return page


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def unfold_section(page, name):
    page.get_by_role("button", name=name).click()


def field(page, label):
    """Gradio sets a field's value again one frame after it appears, which would undo anything typed sooner."""
    found = page.get_by_label(label, exact=True).locator("visible=true")
    found.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return found


def pick(page, label, option):
    field(page, label).click()
    page.get_by_role("option", name=option).click()
    field(page, label).blur()
    expect(page.get_by_role("listbox")).to_have_count(0)  # it fades out


def roll_back(page, model):
    open_tab(page, "Models")
    pick(page, "Another model", re.compile(rf"^{model} ·"))
    press(page, "Put live")


def sees_soon(page, text):
    """For what a run has to do first."""
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible(timeout=180_000)


def opened_bench(client):
    """The text of everything that the page draws when it opens, as JSON."""
    config = client.get("/bench/en/config").json()
    values = {component["id"]: component["props"].get("value") for component in config["components"]}
    drawn = []
    # Load events come first, as in a browser, and their texts are the inputs of the others.
    events = sorted(config["dependencies"], key=lambda event: "load" not in _triggers(event))
    for event in events:
        if event["backend_fn"] and _triggers(event) & {"load", "change"}:
            call = {"fn_index": event["id"], "data": [values[number] for number in event["inputs"]]}
            drawn.append(client.post(EVENT, json=call).raise_for_status().json()["data"])
            outputs = zip(event["outputs"], drawn[-1], strict=True)
            values |= {number: value for number, value in outputs if isinstance(value, str)}
    text = json.dumps(drawn, ensure_ascii=False)
    assert "toast stays" not in text, text
    return text


def _triggers(event):
    return {trigger for _, trigger in event["targets"]}
