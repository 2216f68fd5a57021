"""Models: a backbone, a head and their judge, stored and switched as one."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from gallery.recognition.learnt import keep_learnt
from gallery.store.files import sha256, write_whole
from gallery.store.history.changes import log
from gallery.store.history.entries import Action
from gallery.store.history.staleness import refuse_if_logged_since
from gallery.store.record import Record, now
from gallery.store.roles import Permission, Person
from reid_core.errors import NabiError
from reid_core.matching.head import Head
from reid_core.matching.head_kinds import HeadKind
from reid_core.matching.judge import Calibration
from reid_core.matching.starter import Starter, edition_of, first_calibration, starter_of
from reid_core.networks.backbones import DEFAULT, Backbone
from reid_core.networks.lookup import find_backbone

LIVE = "live_model"  # the setting that holds its id
HELD = "model_held"  # the setting that is true while an admin's own choice of model stands
BACKBONE = TypeAdapter(Backbone)
CALIBRATION = TypeAdapter(Calibration)


@dataclass(frozen=True)
class Model:
    id: int
    added_at: str
    backbone: Backbone
    head: str | None  # its file's SHA-256; None for the starter's head, or for no head
    recipe: dict[str, Any]  # the trainer's own record of how the head was fitted
    calibration: Calibration
    run_id: int | None
    is_outdated: bool  # its own calibration was made with another starter, and `calibration` stands in for it

    @property
    def starter(self) -> Starter | None:
        return starter_of(self.backbone)

    @property
    def can_match(self) -> bool:
        judge = self.calibration.judge
        return judge is not None and bool(judge.match)


@dataclass(frozen=True)
class Uptake:
    """What people did with a model's suggestions."""

    named: int  # sightings that got a suggestion, and then a name
    took_first: int  # of those, named as the first suggestion
    matches: int  # of those named, how many had the verdict `match`
    overruled: int  # matches that were named as another cat


def head_path(folder: Path, sha: str) -> Path:
    return folder / "heads" / f"{sha}.safetensors"


def _load_head(path: Path) -> Head:
    data = path.read_bytes() if path.exists() else b""
    if sha256(data) != path.stem:
        raise NabiError(
            "The model's file {head} is missing or damaged; retrain, or roll back to another model.",
            head=path.stem[:12],
        )
    return Head.from_bytes(data)


def _suits_starter(recipe: dict[str, Any], calibration: Calibration) -> bool:
    """Whether a starter's judge can read a head's cosines: it is the starter's own, or a measured kind of whitening."""
    is_whitened = recipe["head"] != HeadKind.NONE and HeadKind.WHITENING in (recipe["head"], recipe.get("start"))
    return recipe["head"] == HeadKind.STARTER or (is_whitened and calibration.cats > 0)


class Models:
    def __init__(self, record: Record, first: Backbone | None = None) -> None:
        """A new gallery starts on `first`, else on $NABI_BACKBONE, else on the default."""
        self.record = record
        if record.setting(LIVE) is not None:
            return
        first = first or find_backbone(os.environ.get("NABI_BACKBONE") or DEFAULT)
        with record.transaction():
            if record.setting(LIVE) is None:  # another process may have been quicker
                record.set_setting(LIVE, self.add(first, Head(), {}, first_calibration(starter_of(first))))

    def live(self) -> Model:
        return self.get(self.record.setting(LIVE))

    def get(self, model_id: int) -> Model:
        row = self.record.one("SELECT * FROM models WHERE id = ?", model_id)
        if row is None:
            raise NabiError("There is no model {model}.", model=model_id)
        backbone = BACKBONE.validate_json(row["backbone"])
        starter = starter_of(backbone)
        recipe = json.loads(row["recipe"]) or {"head": HeadKind.STARTER if starter else HeadKind.NONE}
        calibration = CALIBRATION.validate_json(row["calibration"])
        is_outdated = calibration.starter != edition_of(starter)
        if is_outdated:
            calibration = first_calibration(starter if _suits_starter(recipe, calibration) else None)
        return Model(
            id=row["id"],
            added_at=row["added_at"],
            backbone=backbone,
            head=row["head"],
            recipe=recipe,
            calibration=calibration,
            run_id=row["run_id"],
            is_outdated=is_outdated,
        )

    def all(self) -> list[Model]:
        return [self.get(model_id) for model_id in self.record.column("SELECT id FROM models ORDER BY id DESC")]

    def made_by(self, run_id: int, started_at: str) -> int | None:
        """The time tells apart two runs of one number, which a lost registry can bring about."""
        return self.record.value("SELECT max(id) FROM models WHERE run_id = ? AND added_at >= ?", run_id, started_at)

    def head_of(self, model: Model) -> Head:
        if model.head:
            return _load_head(head_path(self.record.folder, model.head))
        starter = model.starter
        return starter.head if starter and model.recipe["head"] == HeadKind.STARTER else Head()

    def add(
        self,
        backbone: Backbone,
        head: Head,
        recipe: dict[str, Any],
        calibration: Calibration,
        run_id: int | None = None,
    ) -> int:
        keep_learnt(self.record, backbone)
        sha = None
        if head.weight is not None:
            data = head.to_bytes()
            sha = sha256(data)
            write_whole(head_path(self.record.folder, sha), data)
        return self.record.insert(
            "models",
            added_at=now(),
            backbone=BACKBONE.dump_json(backbone).decode(),
            fingerprint=backbone.fingerprint,
            head=sha,
            recipe=json.dumps(recipe),
            calibration=CALIBRATION.dump_json(calibration).decode(),
            run_id=run_id,
        )

    def recalibrate(self, model_id: int, calibration: Calibration) -> None:
        text = CALIBRATION.dump_json(calibration).decode()
        self.record.run("UPDATE models SET calibration = ? WHERE id = ?", text, model_id)

    def activate(self, model_id: int, by: Person) -> None:
        """One row changes. Each search reads that row first, and rebuilds its index if it has to."""
        by.require(Permission.TRAIN)
        with self.record.transaction():
            refuse_if_logged_since(self.record, by, Action.MODEL)
            self.head_of(self.get(model_id))  # refuses a model whose head is damaged
            self.record.set_setting(LIVE, model_id)
            self.hold(True)
            log(self.record, Action.MODEL, f"#{model_id}", by)

    def last_switch(self) -> int:
        """A number that grows whenever a model is put live."""
        return self.record.value("SELECT coalesce(max(id), 0) FROM changes WHERE action = ?", Action.MODEL)

    def is_held(self) -> bool:
        """Whether an admin chose the live model. Automatic runs then adjust its judge, and never replace it."""
        return self.record.setting(HELD, False)

    def hold(self, held: bool) -> None:
        self.record.set_setting(HELD, held)

    def uptake(self) -> dict[int, Uptake]:
        rows = self.record.all(
            """SELECT model_id, count(*), sum(took), sum(verdict = 'match'), sum(verdict = 'match' AND NOT took) FROM (
                   SELECT model_id, verdict, s.cat_id = coalesce(m.cat_id, g.cat_id) AS took FROM suggestions g
                   JOIN sightings s ON s.id = sighting_id LEFT JOIN merged_cats m ON m.id = g.cat_id
                   WHERE s.cat_id IS NOT NULL) GROUP BY model_id"""
        )
        return {row[0]: Uptake(*row[1:]) for row in rows}
