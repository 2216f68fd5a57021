"""A gallery's judge follows its photos before any run, and what is kept between starts changes no answer."""

import numpy as np
import pytest

from benchmarks.speed.generated import store
from gallery.maintenance.purging import purge
from gallery.recognition import index as index_module
from gallery.recognition.identification import Query
from gallery.store.kept import KEPT_FOLDER
from gallery.store.roles import OPERATOR
from reid_core.images.box import WHOLE
from reid_core.matching.head import Head, unit
from tests.support.drawn import TINY, TINY_FEATURES

CATS = 12


def photos_of(cats, camera, noise, seed=0):
    """`camera` is how much all of a gallery's photos have in common."""
    coats = unit(np.random.default_rng(0).standard_normal((100, TINY_FEATURES)))
    shots = unit(np.random.default_rng([1, seed]).standard_normal((len(cats), TINY_FEATURES)))
    return unit(coats[cats] + camera * coats[-1] + noise * shots)


def fill(gallery, camera=0, noise=0.3, visits=3):
    cats = np.arange(CATS).repeat(visits)
    return store(gallery, photos_of(cats, camera, noise), [f"Cat {cat}" for cat in cats], list(range(len(cats))))


def ask(gallery, cats, camera=0, noise=0.3):
    features = photos_of(list(cats), camera, noise, seed=1)
    return [gallery.identify.answer([Query(one, TINY.fingerprint, [WHOLE], WHOLE, None, None)]) for one in features]


@pytest.mark.parametrize("visits", [1, 3])
def test_a_camera_that_makes_all_cats_alike_matches_no_stranger(gallery, visits):
    fill(gallery, camera=3, visits=visits)
    strangers = ask(gallery, range(50, 60), camera=3)
    assert min(answer.candidates[0].score for answer in strangers) > 0.85
    assert {answer.verdict for answer in strangers} <= {"unknown", "unsure"}
    assert np.median([answer.new_probability for answer in strangers]) > 0.5


def test_a_camera_that_makes_one_cat_unlike_itself_calls_few_known_cats_new(gallery):
    fill(gallery, noise=1)
    known = ask(gallery, range(CATS), noise=1)
    assert np.median([answer.candidates[0].score for answer in known]) < 0.6
    assert [answer.verdict for answer in known].count("unknown") <= 1


@pytest.fixture
def kept(gallery, monkeypatch):
    """A gallery that has kept its index, and its answers."""
    monkeypatch.setattr(index_module, "WORTH_KEEPING", 10)
    fill(gallery)
    return ask(gallery, range(3))


def test_another_start_embeds_only_the_question(kept, opened, monkeypatch):
    embedded = []
    project = Head.project
    monkeypatch.setattr(Head, "project", lambda head, rows: embedded.append(len(rows)) or project(head, rows))
    assert ask(opened(), range(3)) == kept
    assert sum(embedded) == 3


def test_a_kept_index_follows_what_was_changed_since(kept, gallery, opened):
    gallery.labelling.name_new([1, 2, 3], "Bo", OPERATOR)
    store(gallery, photos_of([70], 0, 0.3), ["Late"], ["late"])
    assert [answer.candidates[0].cat.name for answer in ask(opened(), [0, 70])] == ["Bo", "Late"]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-99], lambda data: data[:900] + data[901:]])
def test_damage_to_what_is_kept_changes_no_answer(kept, gallery, opened, damage):
    files = list((gallery.folder / KEPT_FOLDER).iterdir())
    assert len(files) == 2
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    assert ask(opened(), range(3)) == kept


def test_a_purge_leaves_no_embedding_behind(kept, gallery):
    purge(gallery.record, gallery.photos, OPERATOR)
    assert not (gallery.folder / KEPT_FOLDER).exists()
