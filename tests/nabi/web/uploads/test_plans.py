import json
import re

import pytest

from benchmarks.driving import Client
from gallery.importing.applying import Applying
from gallery.store.consent import Consent
from gallery.store.roles import OPERATOR, Role
from nabi.web.site import Site
from nabi.web.uploads.waiting_import import photo_key
from tests.support.drawn import photo
from tests.support.galleries import enrol
from tests.support.importing import all_cats
from tests.support.servers import serving

FILES = {"in/Tom/1.jpg": photo(1), "in/Bo/1.jpg": photo(20)}


@pytest.fixture
def admin(gallery, url):
    return Client(url).join(gallery, "Ara", Role.ADMIN)


def choose(client, plan, *path, answer):
    assert client.call("choose_in_plan", id=plan, path=json.dumps(path), answer=answer)["error"] is None


def hand_over(client, files=FILES):
    return client.upload("import_files", files)["facts"]["plan"]


def test_nothing_is_stored_before_import_and_cancel_deletes_the_uploads(gallery, site, admin):
    plan = hand_over(admin)
    assert "See the plan" in admin.call("page_data")["html"]
    digest = admin.digest_of(plan)
    admin.call("cancel_plan", id=plan)
    assert "cancelled already" in admin.call("start_import", id=plan, digest=digest)["error"]
    assert (all_cats(gallery), list(site.uploads.folder.iterdir())) == ([], [])


@pytest.mark.parametrize("meanwhile", ["another tab", "a new cat", "a lost file"])
def test_a_plan_that_is_no_longer_the_one_on_the_screen_is_not_imported(gallery, site, admin, meanwhile):
    plan = hand_over(admin)
    digest = admin.digest_of(plan)
    if meanwhile == "another tab":
        choose(admin, plan, "folders", "in/Bo", answer="neither")
    elif meanwhile == "a new cat":
        enrol(gallery, "Tom", 30)
    else:
        next(path for path in site.uploads.folder.iterdir() if "plan" not in path.name).unlink()
    version = gallery.version()
    assert "plan has changed" in admin.call("start_import", id=plan, digest=digest)["error"]
    assert (gallery.version(), site.is_importing) == (version, False)
    assert admin.call("start_import", id=plan, digest=admin.digest_of(plan))["error"] is None
    site.importing.join()


def test_a_drop_does_not_go_to_a_colony_that_another_tab_chose(gallery, admin):
    for name in ("Park", "Mill"):
        gallery.colonies.add(name, OPERATOR)
    plan = admin.upload("drop", {"a.jpg": photo(1)}, colony_id=gallery.colonies.find("Park"))["facts"]["plan"]
    digest = admin.digest_of(plan)
    choose(admin, plan, "colony", answer="Mill")
    assert "plan has changed" in admin.call("start_import", id=plan, digest=digest)["error"]


def test_an_unrelated_change_does_not_hold_an_import_up_and_a_second_press_does_nothing(gallery, site, admin):
    plan = hand_over(admin)
    digest = admin.digest_of(plan)
    enrol(gallery, "Other", 30)
    errors = [admin.call("start_import", id=plan, digest=digest)["error"] for _ in range(2)]
    site.importing.join()
    assert errors == [None, "That plan has been imported or cancelled already."]
    assert (site.importing.report.added, list(site.uploads.folder.iterdir())) == (2, [])


def test_a_plan_is_its_senders_alone(gallery, url, admin):
    plan = hand_over(admin)
    other = Client(url).join(gallery, "Bom", Role.ADMIN)
    assert "Tom" not in other.call("page_plan", id=plan)["html"]
    assert other.call("start_import", id=plan, digest=admin.digest_of(plan))["error"]
    assert other.call("cancel_plan", id=plan)["error"]
    address = f"/plan-photo/{plan}/{photo_key('Tom/1.jpg')}"
    assert [one.get(address).headers["content-type"] == "image/jpeg" for one in (admin, other)] == [True, False]


def test_the_plan_opens_on_its_first_question_and_the_next_such_file_has_none(site, admin):
    def first_step(text):
        plan = hand_over(admin, {"a.csv": text.encode()})
        return plan, admin.call("page_plan", id=plan)["go"].rpartition("=")[2]

    plan, step = first_step("name,TNR,kg\nTom,X,4\n")
    assert step == "columns"
    assert "step=values" in admin.call("page_plan", id=plan, step=step)["html"].partition("plan-buttons")[2]
    choose(admin, plan, "tables", "a.csv", "values", "TNR", "X", answer="yes")
    admin.call("start_import", id=plan, digest=admin.digest_of(plan))
    site.importing.join()
    assert first_step("name,TNR,kg\nBo,X,3\n")[1] == "cats"


@pytest.mark.parametrize("path", [[], ["colony", "x"], ["tables"], ["nothing"], ["tables", "a", "header_row"]])
def test_a_choice_that_no_plan_has_is_refused(admin, path):
    assert (
        "not a choice" in admin.call("choose_in_plan", id=hand_over(admin), path=json.dumps(path), answer="?")["error"]
    )


def test_what_was_decided_is_not_readable_on_disk(site, admin):
    plan = hand_over(admin, {"in/Elm Street/1.jpg": photo(1)})
    choose(admin, plan, "folders", "in/Elm Street", answer="colony")
    assert "New colonies: Elm Street" in admin.call("page_plan", id=plan, step="cats")["html"]
    assert not any(b"Elm" in path.read_bytes() for path in site.uploads.folder.iterdir())


@pytest.mark.parametrize("rows_stored", range(4))
def test_after_a_restart_an_import_goes_on_with_the_same_cats_as_one_change(
    gallery, opened, site, admin, monkeypatch, rows_stored
):
    tom = enrol(gallery, "Tom", 1, colony="Park")
    files = {"cats.csv": b"file,cat,colony\n,Tom,Park\n,Tom,Mill\n1.jpg,Tom,\n2.jpg,Bo,\n"}
    files |= {"1.jpg": photo(20), "2.jpg": photo(30)}
    form = {"file": [admin.store(data) for data in files.values()], "file_name": list(files)}
    plan = admin.call("import_files", **form)["facts"]["plan"]
    for rows in re.findall(r"namesakes&#34;, &#34;(\w+)", admin.call("page_plan", id=plan, step="namesakes")["html"]):
        choose(admin, plan, "namesakes", rows, answer="new")

    def stop(done, total):
        if done > rows_stored:
            raise RuntimeError("the server stops")

    run = Applying.run
    with monkeypatch.context() as patch:
        patch.setattr(Applying, "run", lambda self, _: run(self, stop))
        admin.call("start_import", id=plan, digest=admin.digest_of(plan))
        site.importing.join()

    restarted = Site(opened())
    with serving(restarted) as url:
        browser = Client(url, cookies=admin.cookies)
        assert browser.call("check_uploads", plan=plan)["facts"]["wanted"] == [plan]
        browser.call("import_files", **form)
        restarted.importing.join()
        assert browser.call("check_uploads", plan=plan)["facts"]["ended"] == [plan]
    cats = sorted((cat.name, cat.colony or "", cat.sightings) for cat in all_cats(gallery) if cat.id != tom)
    assert cats == [("Bo", "", 1), ("Tom", "", 1), ("Tom", "Mill", 0), ("Tom", "Park", 0)]
    assert len(restarted.importing.report.cats_made) == len(cats)
    gallery.undo(restarted.importing.report.change_id, OPERATOR.agreeing(*Consent))
    assert [cat.id for cat in all_cats(gallery)] == [tom]
