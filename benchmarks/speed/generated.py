"""Galleries of generated features, for timing. Every sighting shows the same small picture."""

import numpy as np
from PIL import Image

from gallery.gallery import Gallery
from gallery.recognition.features import STORED
from gallery.store.files import sha256
from gallery.store.history.changes import changing
from gallery.store.history.entries import Action
from gallery.store.photos import encode
from gallery.store.roles import OPERATOR
from reid_core.images.box import WHOLE
from reid_core.matching.head import unit

COLONIES = 10
PHOTOS_A_VISIT = 3
WHOLE_TEXT = str(WHOLE)
PICTURE_SIDE = 384
ROWS_A_BATCH = 10_000
# Features are mixed from two sets of random directions: coats and poses.
DIRECTIONS = 256
COAT_RANK = 64
VISIT_POSE_RANK = 24


def store(gallery: Gallery, features: np.ndarray, names: list[str], visits: list[str]) -> list[int]:
    """Add a sighting for each row of features, pending where its name is empty. Returns their ids."""
    record = gallery.record
    backbone = gallery.models.live().backbone
    chance = np.random.default_rng(len(features))
    picture = gallery.folder / "generated.jpg"
    picture.write_bytes(encode(Image.effect_noise((PICTURE_SIDE, PICTURE_SIDE), 8).convert("RGB"), 70))
    ids = []
    visit_ids: dict[tuple[str, str], int] = {}
    with changing(record, Action.IMPORT, OPERATOR, str(len(features))) as change:
        for vector, name, visit in zip(features.astype(STORED), names, visits, strict=True):
            sha = sha256(vector.tobytes())
            record.insert(
                "photos",
                sha=sha,
                upload_sha=sha,
                width=PICTURE_SIDE,
                height=PICTURE_SIDE,
                boxes=WHOLE_TEXT,
                likeness=bytes.fromhex(sha),
            )
            gallery.features.put(sha, WHOLE, backbone, vector)
            path = gallery.photos.path(sha)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(picture)
            cat_id = next((cat.id for cat in gallery.cats.named(name)), None)
            if name and not cat_id:
                colony_id = gallery.colonies.ensure(change, f"Colony {chance.integers(COLONIES)}")
                cat_id = gallery.cats.add(change, name, colony_id)
            if (visit, name) not in visit_ids:
                visit_ids[visit, name] = gallery.visits.begin()
            columns = {
                "photo": sha,
                "box": WHOLE_TEXT,
                "visit_id": visit_ids[visit, name],
                "brightness": chance.random(),
            }
            ids.append(change.insert("sightings", cat_id=cat_id, **columns))
    return ids


def fill(gallery: Gallery, sightings: int, cats: int, size: int = 2304, pending: int = 0) -> None:
    """Cats differ in some directions, and their visits and photos more strongly in others, as real ones do."""
    chance = np.random.default_rng(sightings)

    def noise(rows: int, rank: int, basis: np.ndarray) -> np.ndarray:
        return chance.standard_normal((rows, rank), np.float32) @ basis[:rank] / np.sqrt(rank)

    coats = unit(chance.standard_normal((DIRECTIONS, size), np.float32))
    poses = unit(chance.standard_normal((DIRECTIONS, size), np.float32))
    shared = 2 * poses[-1]  # what all cats have in common; no noise uses this last direction
    cat = np.sort(np.arange(sightings) % cats)
    visit = np.arange(sightings) // PHOTOS_A_VISIT
    visits = visit[-1] + 1
    identities = noise(cats, COAT_RANK, coats)
    occasions = noise(visits, VISIT_POSE_RANK, poses) + noise(visits, COAT_RANK, coats)
    unnamed = np.isin(visit, chance.choice(visit, pending // PHOTOS_A_VISIT))
    for rows in np.array_split(np.arange(sightings), 1 + sightings // ROWS_A_BATCH):
        shots = noise(len(rows), DIRECTIONS - 1, poses)
        features = unit(shared + identities[cat[rows]] + occasions[visit[rows]] + shots)
        names = ["" if unnamed[row] else f"Cat {cat[row]}" for row in rows]
        store(gallery, features, names, [str(number) for number in visit[rows]])
