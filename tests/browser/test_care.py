"""Recording a cat's events."""

from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from benchmarks.driving import wait_for
from gallery.store.roles import Role
from tests.support.galleries import enrol, find, happen
from tests.support.pages import go, press, sees, unfold

pytestmark = pytest.mark.slow


def history(gallery, cat):
    return [(event.kind, event.day) for event in gallery.timeline.of_cat(cat)]


def test_a_volunteer_records_a_trapping_with_no_signal_and_it_keeps_its_day(sign_in, gallery):
    tom = enrol(gallery, "Tom", 10, colony="Park")
    page = sign_in(service_workers="allow", real_clock=True)
    wait_for(lambda: page.evaluate("caches.match('/kept/kept_cats?').then(Boolean)"))
    then = datetime.now() - timedelta(days=2)
    page.clock.set_fixed_time(then)
    page.context.set_offline(True)
    press(page, "Cats")
    page.get_by_role("button", name="Trapped").dblclick()
    expect(page.locator(".taps .waiting li")).to_contain_text(["Tom, Trapped"])
    page.context.set_offline(False)
    sees(page, "Tom: Trapped.")
    assert history(gallery, tom) == [("trapped", then.date().isoformat())]


def test_a_curator_adds_corrects_and_removes_an_event_and_keeps_a_refused_date(sign_in, gallery):
    tom = enrol(gallery, "Tom", 10)
    page = sign_in(Role.CURATOR)
    go(page, f"cat?id={tom}")
    unfold(page, "Add an event")
    form = page.locator("details [data-call=add_event]")
    form.get_by_label("What happened").select_option("adopted")
    form.get_by_label("Note").fill("<b>by a neighbour</b>")
    form.get_by_label("Date").fill("last spring")
    press(page, "Record")
    sees(page, "is not a whole date")
    form.get_by_label("Date").fill("2025-04")
    press(page, "Record")
    sees(page, "<b>by a neighbour</b>")
    expect(page.locator(".profile")).to_contain_text("Adopted")
    page.locator(".events summary").click()
    page.locator(".events").get_by_label("Date").fill("2025")
    press(page, "Save")
    expect(page.locator(".events summary")).to_contain_text("2025 Adopted")
    page.locator(".events summary").click()
    press(page, "Remove")
    expect(page.locator(".profile")).not_to_contain_text("Adopted")
    assert history(gallery, tom) == []


def test_a_split_takes_the_ticked_events_along(sign_in, gallery):
    tom = enrol(gallery, "Tom", 10)
    happen(gallery, tom, "vaccinated 2024, neutered 2025")
    page = sign_in(Role.CURATOR)
    go(page, f"split?id={tom}")
    page.locator(".tick input").last.check()
    page.get_by_label("2025 Neutered").check()
    page.get_by_label("The new cat's name").fill("Other")
    page.keyboard.press("Enter")
    sees(page, "Tom → Other")
    assert (history(gallery, tom), history(gallery, find(gallery, "Other"))) == (
        [("vaccinated", "2024")],
        [("neutered", "2025")],
    )
