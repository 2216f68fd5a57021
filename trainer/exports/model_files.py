"""Taking a model away: one ONNX file from a cat's crop to its embedding, and the embeddings of a gallery's photos."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gallery.exporting import file_of
from gallery.gallery import Gallery
from gallery.recognition.learnt import all_learnt
from gallery.recognition.models import CALIBRATION, Model
from gallery.store.files import clear_abandoned_drafts, replacing, sha256
from gallery.store.roles import OPERATOR, Permission, Person
from reid_core.errors import NabiError
from reid_core.images.decoding import LONGEST_SIDE
from reid_core.matching.ranking import Signal
from reid_core.matching.verdict import STRANGER_RATES
from reid_core.networks.backbones import REDUCING_GAP
from reid_core.networks.onnx.lookup import FACTS_KEY, MODEL_FILE
from reid_core.networks.tuned import LEARNT, LEARNT_KEY

FORMAT = 1  # of model.json
PREPROCESSING = (
    f"Turn the photo upright, in sRGB. Nabi first shrinks a photo that is longer than {LONGEST_SIDE} pixels.",
    "Squeeze the cat's box to size x size, with no centre crop and no padding. In Pillow: "
    "photo.resize((size, size), Image.Resampling.BICUBIC, box_in_pixels, reducing_gap).",
    "Divide by 255, subtract mean and divide by std, for red, green and blue.",
    "Stack the crops as float32 (batch, 3, size, size). Embeddings have length 1, so their dot product is the cosine.",
)


@dataclass(frozen=True)
class ExportedModel:
    model_id: int
    onnx_file: Path
    json_file: Path
    licence: str


@dataclass(frozen=True)
class ExportedEmbeddings:
    model_id: int
    file: Path
    sightings: int  # those that were written
    left_out: int  # those that have no features from this model's backbone


def export_model(
    gallery: Gallery, folder: Path | str, model_id: int | None = None, by: Person = OPERATOR
) -> ExportedModel:
    """Write model.onnx and model.json, of the live model unless another is named."""
    from reid_core.networks.onnx.graphs import (  # ONNX is slow to import, and a server seldom needs it
        shape_of,
        with_head,
    )

    by.require(Permission.TRAIN)
    model = _model(gallery, model_id)
    onnx_file = Path(folder, MODEL_FILE)
    json_file = onnx_file.with_suffix(".json")
    _refuse_to_replace(gallery, onnx_file, json_file)
    head = gallery.models.head_of(model)
    network = with_head(gallery.vision.as_onnx(model.backbone), head)
    facts = _facts(gallery, model) | {
        "input": network.graph.input[0].name,
        "output": network.graph.output[0].name,
        "dimensions": shape_of(network.graph.output[0])[1],
    }
    network.metadata_props.add(key=FACTS_KEY, value=json.dumps(facts))
    if any(
        part.is_tuned for part in model.backbone.networks
    ):  # so that, as a backbone, it still says which cats it knows
        learnt = LEARNT.dump_json(all_learnt(gallery.record, model.backbone))
        network.metadata_props.add(key=LEARNT_KEY, value=learnt.decode())
    data = network.SerializeToString()
    clear_abandoned_drafts(onnx_file.parent)
    # Both drafts are written out before either takes its place, so a full disk leaves an earlier export whole.
    with replacing(onnx_file) as onnx_draft, replacing(json_file) as json_draft:
        onnx_draft.write(data)
        onnx_draft.flush()
        json_draft.write(json.dumps(facts | {"sha256": sha256(data)}, indent=2).encode() + b"\n")
    return ExportedModel(model.id, onnx_file, json_file, model.backbone.licence)


def export_embeddings(
    gallery: Gallery, out: Path | str, model_id: int | None = None, by: Person = OPERATOR
) -> ExportedEmbeddings:
    """Write an .npz file with a row for each sighting. It runs no network, and holds no pickle."""
    by.require(Permission.MANAGE_DATA)
    model = _model(gallery, model_id)
    head = gallery.models.head_of(model)
    with gallery.record.transaction(write=False):
        sightings = {sighting.id: sighting for sighting in gallery.sightings.all()}
        blocks = [(ids, head(features)) for ids, _, features in gallery.features.batches(model.backbone)]
    if not blocks:
        raise NabiError("No photo has an embedding from model {model} yet.", model=model.id)
    ids, embeddings = map(np.concatenate, zip(*blocks, strict=True))
    order = np.argsort(ids)
    rows = [sightings[sighting_id] for sighting_id in ids[order]]
    clear_abandoned_drafts(Path(out).parent)
    with replacing(Path(out)) as draft:
        np.savez(
            draft,
            embedding=embeddings[order],
            photo=[file_of(row.photo) for row in rows],
            box=[str(row.box) for row in rows],
            cat=[row.cat or "" for row in rows],
            cat_id=[row.cat_id or 0 for row in rows],
            colony=[row.colony or "" for row in rows],
            visit_id=[row.visit_id for row in rows],
            taken_at=[row.taken_at or "" for row in rows],
        )
    return ExportedEmbeddings(model.id, Path(out), len(rows), len(sightings) - len(rows))


def _model(gallery: Gallery, model_id: int | None) -> Model:
    return gallery.models.live() if model_id is None else gallery.models.get(model_id)


def _refuse_to_replace(gallery: Gallery, onnx_file: Path, json_file: Path) -> None:
    backbones = {
        Path(one.file).resolve() for model in gallery.models.all() for one in model.backbone.networks if one.file
    }
    if onnx_file.resolve() in backbones:
        raise NabiError(
            "{path} is the backbone of one of this gallery's models; choose another folder.", path=onnx_file
        )
    if onnx_file.parent.is_file() or onnx_file.is_dir() or json_file.is_dir():
        raise NabiError(
            "{folder} cannot hold model.onnx and model.json; choose another folder.", folder=onnx_file.parent
        )


def _facts(gallery: Gallery, model: Model) -> dict[str, Any]:
    backbone, rule = model.backbone, gallery.settings.rule
    calibration = CALIBRATION.dump_python(model.calibration, mode="json") | {
        "signals": [signal.name.lower() for signal in Signal],
        "stranger_rate": rule.stranger_rate,
        "fixed_threshold": rule.fixed,
    }
    if judge := model.calibration.judge:
        calibration["judge"]["look_alike"] = dict.fromkeys(STRANGER_RATES, judge.typical_cosine)
    return {
        "format": FORMAT,
        "size": backbone.size,
        "mean": backbone.mean,
        "std": backbone.std,
        "resample": "bicubic",
        "reducing_gap": REDUCING_GAP,
        "preprocessing": PREPROCESSING,
        "licence": backbone.licence,
        # A backbone from disk is named after its folder or file, which is nobody else's business.
        "backbone": {"repo": backbone.repo or None, "revision": backbone.revision, "pooling": backbone.pooling},
        "recipe": model.recipe,
        "calibration": calibration,
    }
