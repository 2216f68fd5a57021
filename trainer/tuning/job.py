"""A tuning as a run: its cats and crops, its checkpoint, and the backbone folder that it leaves."""

import io
import pickle
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save

from gallery.gallery import Gallery
from gallery.recognition.learnt import describe_learnt, learnt_cats, trained_cats
from gallery.store.files import replacing, write_whole
from reid_core.errors import NabiError
from reid_core.networks.backbones import Backbone, Pooling, downloading
from reid_core.networks.pins import WEIGHT_FILES
from reid_core.networks.torch_modules import file_of
from reid_core.networks.tuned import CONFIG_FILE, NOTES, NOTES_KEY, WEIGHTS_FILE, Notes
from trainer.dataset import Dataset, load_dataset, split_crop
from trainer.evaluation.own_splits import apply_split, refuse_learnt
from trainer.evaluation.results import Curves, Tuned
from trainer.experiment import chosen_backbone
from trainer.jobs.progress import Cancelled, Stage
from trainer.jobs.work import Work
from trainer.orders import Tune
from trainer.tuning.plan import Parts, deal_cats
from trainer.tuning.training import Course, Training

CHECKPOINT_FILE = "checkpoint.pt"
CHECKPOINT_SECONDS = 300  # and after each epoch
ROOM_TO_TRIM = 1.25  # a crop is kept so much larger than the network takes it
CROP_QUALITY = 95


def tune(work: Work, order: Tune) -> None:
    gallery, result = work.gallery, work.run.result
    work.watch(Stage.STARTING, 0, None)
    result.backbone = base = _base(gallery, order)
    checkpoint = Checkpoint(gallery, order, base)
    data = _named_photos(work, base)
    parts = checkpoint.parts or _parts(work, order, base, data)
    crop = cache(partial(small_crop, gallery, base))
    training = Training(base, order.tuning, parts, lambda name: Image.open(io.BytesIO(crop(name))))
    if checkpoint.state:
        training.course = Course(**checkpoint.state["course"])
    result.tuned = Tuned(
        cats=parts.train.cat_count,
        photos=len(parts.train),
        validation_cats=parts.validation.cat_count,
        unseen_cats=len(set(data.unseen().cats.tolist()) - parts.cats),
        estimated_seconds=round(training.estimate_seconds()),
    )
    if order.only_estimate:
        return
    _train(work, training, checkpoint, parts)
    _write(gallery, checkpoint.folder, training, parts)
    checkpoint.path.unlink()
    result.tuned = replace(result.tuned, precisions=training.course.precisions, best_epoch=training.course.best_epoch)


class Checkpoint:
    """One file in the output's folder. It holds the labels too, so that later changes to them do not reach a run."""

    def __init__(self, gallery: Gallery, order: Tune, base: Backbone) -> None:
        self.folder = Path(order.folder)
        self.path = self.folder / CHECKPOINT_FILE
        split = order.split.file if order.split else ""
        self._key = [gallery.record.setting("gallery_id"), base.fingerprint, order.tuning.model_dump_json(), split]
        self.state: dict[str, Any] | None = None
        self.parts: Parts | None = None
        taken = WEIGHT_FILES if self.path.exists() else (*WEIGHT_FILES, CONFIG_FILE)
        if self.folder.is_file() or any((self.folder / name).exists() for name in taken):
            raise NabiError("{folder} already holds a backbone, or is no folder; choose another.", folder=self.folder)
        if self.path.exists():
            self._read()

    def _read(self) -> None:
        try:
            kept = torch.load(self.path, "cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise NabiError("{path} is damaged or cut off.", path=self.path) from None
        if kept["key"] != self._key:
            raise NabiError(
                "{folder} holds the checkpoint of a training with other options, or from another gallery. "
                "Give the same options to go on, or choose another folder.",
                folder=self.folder,
            )
        self.state = kept["state"]
        self.parts = Parts(*map(Dataset.from_lists, kept["parts"]))

    def write(self, training: Training, parts: Parts) -> None:
        columns = [part.as_lists() for part in parts]
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.path) as file:
            torch.save({"key": self._key, "parts": columns, "state": training.state()}, file)


def _base(gallery: Gallery, order: Tune) -> Backbone:
    base = chosen_backbone(order.backbone, gallery.models.live().backbone)
    if base.pooling in (Pooling.ONNX, Pooling.JOINED):
        raise NabiError("An ONNX file or a join cannot be trained; choose one network that torch runs.")
    return base


def _named_photos(work: Work, base: Backbone) -> Dataset:
    """Their labels alone. A lost photo is left out, and `nabi check` names it."""
    gallery = work.gallery
    gallery.features.complete(gallery.models.live().backbone, work.show_features, named=True)
    data = load_dataset(gallery).without_features()
    is_intact = [gallery.photos.is_intact(split_crop(crop)[0]) for crop in data.crops]
    return replace(data.take(np.array(is_intact, bool)), learnt=frozenset(learnt_cats(gallery.record, base)))


def _parts(work: Work, order: Tune, base: Backbone, data: Dataset) -> Parts:
    seed = order.tuning.recipe.seed
    if order.split is None:
        return _without_shared_photos(deal_cats(data, seed), data)
    named = data
    data, (fold,) = apply_split(data, order.split, work.runs)
    labels = replace(data, in_gallery=None)
    if fold.validation is None:
        parts = deal_cats(labels.take(fold.train), seed, spares=False)
    else:
        parts = Parts(labels.take(fold.train), labels.take(fold.validation))
    trained = trained_cats(work.gallery.record, base) | set(parts.train.cats.tolist())
    refuse_learnt(base, parts.cats | data.learnt, trained, data, fold)
    return _without_shared_photos(parts, named)


def _without_shared_photos(parts: Parts, named: Dataset) -> Parts:
    """A photo that also shows a cat of neither part would count as having taught that cat."""
    taught = parts.cats
    shared = {split_crop(crop)[0] for crop, cat in zip(named.crops, named.cats, strict=True) if cat not in taught}
    return Parts(
        *(part.take(np.array([split_crop(one)[0] not in shared for one in part.crops], bool)) for part in parts)
    )


def small_crop(gallery: Gallery, base: Backbone, crop: str) -> bytes:
    """Small enough to keep all of them in memory, which spares decoding each whole photo in every epoch."""
    photo, box = split_crop(crop)
    image = gallery.photos.image(photo)
    side = round(ROOM_TO_TRIM * base.size)
    square = image.resize((side, side), Image.Resampling.BICUBIC, box.pixels(*image.size), reducing_gap=2)
    packed = io.BytesIO()
    square.save(packed, "JPEG", quality=CROP_QUALITY)
    return packed.getvalue()


def _train(work: Work, training: Training, checkpoint: Checkpoint, parts: Parts) -> None:
    def show(_: float = 0) -> None:
        course, each = training.course, training.steps_an_epoch
        epochs = [each * epoch for epoch in range(len(course.rank1))]
        curves = Curves(loss=course.losses, steps=epochs, held_out=course.rank1, recipe=training.tuning.method)
        work.watch(Stage.TUNING, course.step / (each * training.tuning.epochs), curves)

    training.begin(checkpoint.state, lambda share: work.watch(Stage.FEATURES, share, None))
    checkpoint.write(training, parts)  # a folder that cannot take it is found out now
    written = time.monotonic()
    for _ in training.steps(show):
        if training.course.step % training.steps_an_epoch == 0 or time.monotonic() > written + CHECKPOINT_SECONDS:
            checkpoint.write(training, parts)
            written = time.monotonic()
        try:
            show()
        except Cancelled:
            checkpoint.write(training, parts)
            raise


def _write(gallery: Gallery, folder: Path, training: Training, parts: Parts) -> None:
    """The weights come last, since they are what makes the folder a backbone."""
    base = training.backbone
    photos = {split_crop(crop)[0] for part in parts for crop in part.crops}
    learnt = describe_learnt(gallery.record, base, parts.cats, set(parts.validation.cats.tolist()), photos)
    notes = Notes(replace(base, folder=None), learnt, training.tuning.method)
    if base.pooling not in (Pooling.MIEWID, Pooling.CLASS_TOKEN):  # whose shapes Nabi knows by itself
        with downloading(base.folder or base.repo):
            config = file_of(base, CONFIG_FILE).read_bytes()
        write_whole(folder / CONFIG_FILE, config)
    write_whole(folder / WEIGHTS_FILE, save(training.best_weights(), {NOTES_KEY: NOTES.dump_json(notes).decode()}))
