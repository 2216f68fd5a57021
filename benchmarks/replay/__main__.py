"""A gallery's first weeks: start empty, ask about each visit in turn, name it, and retrain as the server would.

    NABI_STARTERS=STARTERS python -m benchmarks.replay PHOTOS street --galleries DIR

STARTERS is what `benchmarks.fit_starters --without street` wrote, since the shipped starter has seen every set.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.photo_sets.galleries import SETS, imported
from benchmarks.replay.corrections import corrections_table, held_out_visits, moments_of
from benchmarks.replay.tables import growth_table, print_table, recent_cats_table
from benchmarks.replay.volunteer import Replay
from reid_core.networks.backbones import DEFAULT
from trainer.dataset import load_dataset

RUNS_A_MOMENT = 3  # tuning is tried at one run in so many


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path, help="the folder that benchmarks.fetch_photos filled")
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--galleries", type=Path, required=True, help="the sets' features are kept here between runs")
    parser.add_argument("--seed", type=int, default=0, help="for the order of visits that have no time")
    parser.add_argument("--corrections", action="store_true", help="also measure triplet tuning on the corrections")
    parser.add_argument("--unnamed", type=int, default=0, metavar="N", help="one visit in N lies unnamed at the start")
    args = parser.parse_args()
    source = imported(args.photos / args.set / "photos.csv", args.galleries / DEFAULT / args.set)
    with TemporaryDirectory() as folder:
        replay = Replay(source, Path(folder))
        questions = list(replay.questions(args.seed, args.unnamed))
        data = load_dataset(replay.gallery)
    print_table(growth_table(questions))
    print_table(recent_cats_table(questions))
    print("Heads that answered:", ", ".join(dict.fromkeys(one.recipe for one in questions)), end="\n\n")
    if args.corrections:
        print("Later photos")
        print_table(corrections_table(list(moments_of(questions, data, RUNS_A_MOMENT))))
        print("Held-out visits")
        print_table(corrections_table(list(held_out_visits(questions, data))))


if __name__ == "__main__":
    main()
