"""The bench asks before it puts a model live that the admin did not expect."""

import pytest

from reid_core.networks.backbones import REGISTRY
from tests.support.bench import open_tab, roll_back
from tests.support.drawn import OTHER, TINY
from tests.support.galleries import populate
from tests.support.pages import press, sees
from trainer.execution import run_now
from trainer.orders import Retrain
from trainer.recipe import WHITENING

pytestmark = pytest.mark.slow


def test_a_rollback_from_a_tab_that_missed_a_newer_model_is_asked_about(bench, gallery):
    populate(gallery)
    run_now(gallery, Retrain(recipe=WHITENING))
    page = bench("Models")
    sees(page, "tiny")
    populate(gallery, 1, 4)
    run_now(gallery, Retrain(recipe=WHITENING, force=True))
    roll_back(page, 1)
    sees(page, "This has changed since you opened the page.")
    assert gallery.models.live().id == 3
    press(page, "Do it anyway")
    open_tab(page, "Overview")
    sees(page, "Live: model 1")


def test_a_rollback_to_another_backbone_says_so_and_can_be_declined(bench, gallery, monkeypatch):
    monkeypatch.setitem(REGISTRY, "other", OTHER)
    populate(gallery)
    run_now(gallery, Retrain(recipe=WHITENING, force=True, backbone="other"))
    page = bench("Models")
    roll_back(page, 1)
    sees(page, "from other to tiny")
    press(page, "Cancel")
    assert gallery.models.live().backbone == OTHER
    roll_back(page, 1)
    press(page, "Switch the backbone")
    open_tab(page, "Overview")
    sees(page, "Live: model 1")
    assert gallery.models.live().backbone == TINY
