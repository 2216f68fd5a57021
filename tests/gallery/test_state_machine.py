"""Random work on a real gallery, beside a dictionary that says which name each sighting should have."""

import shutil
import tempfile

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from gallery.gallery import Gallery
from gallery.recognition.index import GONE
from gallery.store.roles import OPERATOR
from gallery.store.undo import UndoBlocked
from tests.support.drawn import TINY, DrawnVision, photo
from tests.support.galleries import contents, populate, send

PICK = st.integers(0, 1000)


def pick(choices, number):
    return sorted(choices)[number % len(choices)]


class Curating(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.gallery = Gallery(tempfile.mkdtemp(), DrawnVision(), TINY)
        populate(self.gallery, 3, 2)
        self.start = contents(self.gallery)
        self.labels = {s.id: s.cat for s in self.gallery.sightings.all()}
        self.cats = set(self.labels.values())
        self.done = []  # change id, and the labels before and after it, and the cats before and after it
        self.counter = 0

    def fresh(self):
        self.counter += 1
        return self.counter

    def did(self, change_id, labels, cats):
        if change_id:
            self.done.append((change_id, self.labels, labels, self.cats, cats))
        self.labels, self.cats = labels, cats

    @rule()
    def upload(self):
        (sighting,) = send(self.gallery, photo(500, shot=self.fresh()))
        self.did(self.gallery.history()[0].id, self.labels | {sighting: None}, self.cats)

    @precondition(lambda self: self.labels and self.cats)
    @rule(sighting=PICK, cat=PICK)
    def confirm_or_correct(self, sighting, cat):
        sighting, cat = pick(self.labels, sighting), pick(self.cats, cat)
        change = self.gallery.labelling.name([sighting], self.gallery.cats.find(cat), OPERATOR)
        self.did(change.id, self.labels | {sighting: cat}, self.cats)

    @precondition(lambda self: self.labels)
    @rule(numbers=st.lists(PICK, min_size=1, max_size=3))
    def split(self, numbers):
        ids, name = [pick(self.labels, number) for number in numbers], f"New {self.fresh()}"
        change = self.gallery.labelling.name_new(ids, name, OPERATOR)
        self.did(change.id, self.labels | dict.fromkeys(ids, name), self.cats | {name})

    @precondition(lambda self: len(self.cats) > 1)
    @rule(source=PICK, into=PICK)
    def merge(self, source, into):
        source = pick(self.cats, source)
        target = pick(self.cats - {source}, into)
        change = self.gallery.curation.merge(*map(self.gallery.cats.find, (source, target)), OPERATOR)
        self.did(
            change.id, {i: target if cat == source else cat for i, cat in self.labels.items()}, self.cats - {source}
        )

    @precondition(lambda self: self.cats)
    @rule(cat=PICK)
    def delete(self, cat):
        name = pick(self.cats, cat)
        change = self.gallery.curation.delete(self.gallery.cats.find(name), OPERATOR)
        self.did(change.id, {i: cat for i, cat in self.labels.items() if cat != name}, self.cats - {name})

    @precondition(lambda self: self.labels)
    @rule(sighting=PICK)
    def remove(self, sighting):
        sighting = pick(self.labels, sighting)
        change = self.gallery.labelling.remove([sighting], OPERATOR)
        self.did(change.id, {i: cat for i, cat in self.labels.items() if i != sighting}, self.cats)

    @precondition(lambda self: self.done)
    @rule(which=PICK)
    def undo_any(self, which):
        self.undo(which % len(self.done))

    def undo(self, place):
        change_id, old, new, old_cats, new_cats = self.done[place]
        rows = contents(self.gallery)
        try:
            self.gallery.undo(change_id)
        except UndoBlocked as blocked:
            assert contents(self.gallery) == rows
            assert blocked.later
            assert {entry.id for entry in blocked.later} <= {later[0] for later in self.done[place + 1 :]}
            return
        del self.done[place]
        touched = {i for i in old.keys() | new.keys() if old.get(i, 0) != new.get(i, 0)}
        self.labels = {i: cat for i, cat in self.labels.items() if i not in touched} | {
            i: old[i] for i in touched & old.keys()
        }
        self.cats = self.cats - (new_cats - old_cats) | (old_cats - new_cats)

    @invariant()
    def the_record_and_the_index_agree_with_the_model(self):
        sightings = self.gallery.sightings.all()
        assert {s.id: s.cat for s in sightings} == self.labels
        assert {cat.name for cat in self.gallery.cats.search().cats} == self.cats
        with self.gallery.index.current() as index:
            rows = [(i, cat) for i, cat in zip(index.ids, index.cats, strict=True) if cat != GONE]
        assert sorted(rows) == [(s.id, s.cat_id or 0) for s in sightings]

    def teardown(self):
        for place in reversed(range(len(self.done))):
            self.undo(place)
        assert contents(self.gallery) == self.start
        shutil.rmtree(self.gallery.folder)


TestCurating = Curating.TestCase
TestCurating.settings = settings(max_examples=40, stateful_step_count=30)
