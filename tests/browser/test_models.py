"""The training page asks before it puts a model live that the admin did not expect."""

from gallery.store.roles import Role
from reid_core.backbones import REGISTRY
from tests.support.drawn import OTHER, TINY
from tests.support.galleries import populate
from tests.support.pages import go, press, sees
from trainer.execution import run_now
from trainer.recipe import WHITENING
from trainer.runs import Order


def test_a_rollback_from_a_tab_that_missed_a_newer_model_is_asked_about(sign_in, gallery):
    populate(gallery)
    run_now(gallery, Order(recipe=WHITENING))
    page = sign_in(Role.ADMIN)
    go(page, "training")
    populate(gallery, 1, 4)
    run_now(gallery, Order(recipe=WHITENING, force=True))
    page.click("button[name=model][value='1']")
    sees(page, "This has changed since you opened the page.")
    assert gallery.models.live().id == 3
    press(page, "Do it anyway")
    sees(page, "Live: model 1")


def test_a_rollback_to_another_backbone_says_so_and_can_be_declined(sign_in, gallery, monkeypatch):
    monkeypatch.setitem(REGISTRY, "other", OTHER)
    populate(gallery)
    run_now(gallery, Order(recipe=WHITENING, force=True, backbone="other"))
    page = sign_in(Role.ADMIN)
    go(page, "training")
    page.click("button[name=model][value='1']")
    sees(page, "from other to tiny")
    press(page, "Cancel")
    assert gallery.models.live().backbone == OTHER
    page.click("button[name=model][value='1']")
    page.click("dialog button[name=_agree]")
    sees(page, "Live: model 1")
    assert gallery.models.live().backbone == TINY
