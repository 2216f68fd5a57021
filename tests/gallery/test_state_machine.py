"""Random work on a real gallery, beside a dictionary that says which cat people chose for each sighting and event.

Cats share a few names, some actions are sent twice, and some come from a page that was drawn long before.
"""

import shutil
import tempfile
from dataclasses import dataclass, field, replace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.cats import NameTaken
from gallery.gallery import Gallery
from gallery.recognition.index import GONE
from gallery.store.consent import Consent
from gallery.store.history.staleness import Stale
from gallery.store.history.undo import UndoBlocked
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.drawn import TINY, DrawnVision, photo
from tests.support.galleries import contents, on_a_page, populate, send

PICK = st.integers(0, 1000)
NAMES = st.sampled_from(["치즈", "Tom", "tom", "Cat 1"])
KINDS = st.sampled_from(["seen", "intact", "neutered", "died"])
DAYS = st.sampled_from(["", "2025"])
REMOVED = "removed"


def pick(choices, number):
    return sorted(choices)[number % len(choices)]


def taken_back(now, old, new):
    """A dictionary, with the entries that differ between `old` and `new` as they were in `old`."""
    touched = {i for i in old | new if old.get(i, REMOVED) != new.get(i, REMOVED)}
    return {i: now[i] for i in now if i not in touched} | {i: old[i] for i in old if i in touched}


@dataclass(frozen=True)
class Model:
    labels: dict  # each sighting's cat, or None
    cats: frozenset
    events: dict = field(default_factory=dict)  # each event's cat and kind

    def relabelled(self, labels):
        """A cat that loses its last photo goes with it."""
        cats = self.cats - (set(self.labels.values()) - set(labels.values()))
        return replace(self, labels=labels, cats=cats | set(labels.values()) - {None})

    def kinds_of(self, cat):
        return {kind for owner, kind in self.events.values() if owner == cat}


class Curating(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.gallery = Gallery(tempfile.mkdtemp(), DrawnVision(), TINY)
        cats = populate(self.gallery, 3, 2)
        self.start = contents(self.gallery)
        self.model = Model({s.id: s.cat_id for s in self.gallery.sightings.all()}, frozenset(cats))
        self.done = []  # change id, and the model before and after it
        self.sent = []  # action id, work and first reply
        self.open_tab()

    @property
    def labels(self):
        return self.model.labels

    def act(self, work):
        """Send an action as the page does, and return its change's id."""
        action_id = f"action {len(self.sent)}"
        reply = self.gallery.receipts.once(action_id, OPERATOR, lambda: str(work().id or ""))
        self.sent.append((action_id, work, reply))
        return int(reply) if reply else None

    def did(self, change_id, model):
        # A cat that has other names, from a merge, is kept when it loses its last photo.
        kept = {cat.id for cat in self.gallery.cats.by_id(self.model.cats - model.cats).values() if cat.other_names}
        kept |= {cat for cat, _ in model.events.values()}  # and so is one that has events
        model = replace(model, cats=model.cats | kept)
        if change_id:
            self.done.append((change_id, self.model, model))
        self.model = model

    @rule()
    def open_tab(self):
        self.tab, self.tab_shows = on_a_page(self.gallery), self.model

    @precondition(lambda self: self.sent)
    @rule(which=PICK)
    def repeat(self, which):
        action_id, work, first_reply = self.sent[which % len(self.sent)]
        rows = contents(self.gallery)
        assert self.gallery.receipts.once(action_id, OPERATOR, work) == first_reply
        assert contents(self.gallery) == rows

    @rule()
    def upload(self):
        (sighting,) = send(self.gallery, photo(500, shot=len(self.gallery.history()) + self.gallery.version().last_row))
        self.did(self.gallery.history()[0].id, self.model.relabelled(self.labels | {sighting: None}))

    @precondition(lambda self: self.labels and self.model.cats)
    @rule(sighting=PICK, cat=PICK)
    def confirm_or_correct(self, sighting, cat):
        sighting, cat = pick(self.labels, sighting), pick(self.model.cats, cat)
        change_id = self.act(lambda: self.gallery.labelling.name([sighting], cat, on_a_page(self.gallery)))
        self.did(change_id, self.model.relabelled(self.labels | {sighting: cat}))

    @precondition(lambda self: self.tab_shows.labels and self.tab_shows.cats)
    @rule(sighting=PICK, cat=PICK)
    def confirm_from_the_old_tab(self, sighting, cat):
        sighting, cat = pick(self.tab_shows.labels, sighting), pick(self.tab_shows.cats, cat)
        now = self.labels.get(sighting, REMOVED)
        if cat in self.model.cats and now in (self.tab_shows.labels[sighting], cat):
            try:
                change_id = self.act(lambda: self.gallery.labelling.name([sighting], cat, self.tab))
            except Stale:  # the sighting left its cat and came back, and it is no longer as the tab showed it
                return
            self.did(change_id, self.model.relabelled(self.labels | {sighting: cat}))
            return
        try:
            self.gallery.labelling.name([sighting], cat, self.tab)
        except NabiError:
            return
        raise AssertionError("a stale confirmation went through")

    @precondition(lambda self: self.labels)
    @rule(numbers=st.lists(PICK, min_size=1, max_size=3), name=NAMES, event=st.none() | PICK)
    def split(self, numbers, name, event):
        ids = [pick(self.labels, number) for number in numbers]
        events = self.same_step(pick(self.model.events, event)) if event is not None and self.model.events else []
        try:
            change_id = self.act(lambda: self.gallery.labelling.name_new(ids, name, OPERATOR, events))
        except NameTaken:
            sure = OPERATOR.agreeing(Consent.NAMESAKE)
            change_id = self.act(lambda: self.gallery.labelling.name_new(ids, name, sure, events))
        new_cat = self.gallery.record.value("SELECT seq FROM sqlite_sequence WHERE name = 'cats'")
        assert new_cat not in self.model.cats
        model = replace(self.model, events=self.model.events | {i: (new_cat, self.model.events[i][1]) for i in events})
        self.did(change_id, model.relabelled(self.labels | dict.fromkeys(ids, new_cat)))

    @precondition(lambda self: len(self.model.cats) > 1)
    @rule(source=PICK, into=PICK)
    def merge(self, source, into):
        source = pick(self.model.cats, source)
        target = pick(self.model.cats - {source}, into)
        keep = dict.fromkeys(self.gallery.curation.preview_merge(source, target).conflicts, target)
        change_id = self.act(lambda: self.gallery.curation.merge(source, target, OPERATOR, keep))
        events = {i: (target if cat == source else cat, kind) for i, (cat, kind) in self.model.events.items()}
        labels = {sighting: target if cat == source else cat for sighting, cat in self.labels.items()}
        self.did(change_id, Model(labels, self.model.cats - {source}, events))

    @precondition(lambda self: self.model.cats)
    @rule(cat=PICK)
    def delete(self, cat):
        gone = pick(self.model.cats, cat)
        change_id = self.act(lambda: self.gallery.curation.delete(gone, OPERATOR))
        labels = {sighting: cat for sighting, cat in self.labels.items() if cat != gone}
        events = {i: event for i, event in self.model.events.items() if event[0] != gone}
        self.did(change_id, Model(labels, self.model.cats - {gone}, events))

    @precondition(lambda self: self.model.cats)
    @rule(cat=PICK, kind=KINDS, day=DAYS)
    def record_event(self, cat, kind, day):
        cat = pick(self.model.cats, cat)
        change_id = self.act(lambda: self.gallery.timeline.add(cat, EventKind(kind), day, OPERATOR))
        event_id = self.gallery.record.value("SELECT max(id) FROM events")
        if change_id:
            self.did(change_id, replace(self.model, events=self.model.events | {event_id: (cat, kind)}))
        else:
            assert kind in self.model.kinds_of(cat)

    @precondition(lambda self: self.model.events)
    @rule(event=PICK)
    def remove_event(self, event):
        gone = self.same_step(pick(self.model.events, event))
        change_id = self.act(lambda: self.gallery.timeline.remove(gone[0], OPERATOR))
        events = {i: one for i, one in self.model.events.items() if i not in gone}
        self.did(change_id, replace(self.model, events=events))

    def same_step(self, event_id):
        sql = """SELECT other.id FROM events one JOIN events other USING (cat_id, kind)
                 WHERE one.id = ? AND one.day IS other.day"""
        return self.gallery.record.column(sql, event_id)

    @precondition(lambda self: self.labels)
    @rule(sighting=PICK)
    def remove(self, sighting):
        gone = pick(self.labels, sighting)
        change_id = self.act(lambda: self.gallery.labelling.remove([gone], OPERATOR))
        self.did(change_id, self.model.relabelled({i: cat for i, cat in self.labels.items() if i != gone}))

    @precondition(lambda self: self.done)
    @rule(which=PICK)
    def undo_any(self, which):
        self.undo(which % len(self.done))

    def undo(self, place):
        change_id, old, new = self.done[place]
        rows = contents(self.gallery)
        try:
            self.gallery.undo(change_id)
        except UndoBlocked as blocked:
            assert contents(self.gallery) == rows
            assert blocked.later
            assert {entry.id for entry in blocked.later} <= {later[0] for later in self.done[place + 1 :]}
            return
        del self.done[place]
        self.model = Model(
            taken_back(self.labels, old.labels, new.labels),
            self.model.cats - (new.cats - old.cats) | (old.cats - new.cats),
            taken_back(self.model.events, old.events, new.events),
        )

    @invariant()
    def no_sighting_has_a_cat_that_nobody_chose(self):
        sightings = self.gallery.sightings.all()
        assert {s.id: s.cat_id for s in sightings} == self.labels
        cats = self.gallery.cats.search().cats
        assert {cat.id for cat in cats} == self.model.cats
        assert len({cat.label for cat in cats}) == len(cats)
        with self.gallery.index.current() as index:
            rows = [(i, cat) for i, cat in zip(index.ids, index.cats, strict=True) if cat != GONE]
        assert sorted(rows) == [(s.id, s.cat_id or 0) for s in sightings]

    @invariant()
    def every_cat_has_its_own_events_and_its_details_agree_with_them(self):
        cats = self.gallery.cats.search().cats
        events = [row for cat in cats for event in self.gallery.timeline.of_cat(cat.id) for row in event.rows]
        assert {event.id: (event.cat_id, event.kind) for event in events} == self.model.events
        for cat in cats:
            kinds = self.model.kinds_of(cat.id)
            if cat.care.disputes:
                assert cat.details.neutered is None and ("died" in kinds or {"neutered", "intact"} <= kinds)
            else:
                assert cat.details.neutered == ("yes" if "neutered" in kinds else "no" if "intact" in kinds else None)
            assert cat.details.gone == ("died" in kinds)
            assert cat.details.neutered_on is None or cat.details.neutered == "yes"

    def teardown(self):
        for place in reversed(range(len(self.done))):
            self.undo(place)
        assert contents(self.gallery) == self.start
        shutil.rmtree(self.gallery.folder)


TestCurating = Curating.TestCase
TestCurating.settings = settings(max_examples=40, stateful_step_count=30)
