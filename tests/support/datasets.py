import numpy as np

from reid_core.matching.head import unit
from trainer.dataset import Dataset


def dataset(cats, visits=3, photos=2, size=32, seed=0):
    """Cats differ a little in every direction, and their visits a lot in the first four."""
    chance = np.random.default_rng(seed)
    visit = np.repeat(np.arange(cats * visits), photos)
    cat, nothing = visit // visits, np.zeros(len(visit), int)
    poses = chance.normal(size=(cats * visits, size)) * np.where(np.arange(size) < 4, 5, 0.4)
    features = unit(chance.normal(size=(cats, size))[cat] + poses[visit] + chance.normal(0, 0.2, (len(visit), size)))
    ids = np.arange(len(visit)) + 1
    return Dataset(
        features=features.astype(np.float16),
        ids=ids,
        cats=cat + 1,
        visits=visit,
        colonies=nothing,
        not_cats=nothing,
        brightness=chance.random(len(visit)),
        crops=ids,
        gone=np.zeros(len(visit), bool),
        cat_found=np.ones(len(visit), bool),
    )
