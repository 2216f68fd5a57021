"""Score the `nabi` command on a labelled photo set, from outside.

    NABI_STARTERS=STARTERS python -m benchmarks.score PHOTOS/street

The folder holds a photos.csv with the columns file, cat, colony, visit and taken_at. There are three folds, each in a
new data folder. In each, a third of the cats are strangers, and every other cat is enrolled without the one visit that
is asked about. Each question is asked photo by photo with no colony, and then visit by visit with its colony.
The last line printed is one JSON object of percentages.

The shipped starters were fitted on the public sets, and score far too well on them. For an honest figure, let
NABI_STARTERS name a fit from `benchmarks.fit_starters --without SET`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.photo_sets.scoring import ASKED_COLUMNS, FOLDS, Fold, Marked, figures_of, write_fold


def answers_in(fold: Fold, program: str, data: Path, *, train: bool) -> dict[str, list[Marked]]:
    def nabi(*words: str | Path) -> str:
        done = subprocess.run([program, *words, "--data", data], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"nabi {words[0]} ended with status {done.returncode}:\n{done.stderr}")
        return done.stdout

    nabi("import", fold.gallery)
    if train:
        nabi("train")
    answers = {}
    for way, table in fold.questions.items():
        lines = nabi("identify", table, "--json").splitlines()
        if len(lines) != fold.counts[way]:
            sys.exit(f"{fold.counts[way]} {way}s were asked about, and {len(lines)} answers came.")
        answers[way] = [fold.marked(json.loads(line)) for line in lines]
    return answers


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="one photo set")
    parser.add_argument("--nabi", default="nabi", help="the program to score")
    parser.add_argument("--shots", type=int, default=0, help="enrol so many visits a cat, and ask about up to 5 more")
    parser.add_argument("--no-train", action="store_true", help="do not run `nabi train`")
    parser.add_argument("--answers", type=Path, help="a file in which to save every answer, as JSON")
    args = parser.parse_args(words)
    if not (args.folder / "photos.csv").is_file():
        parser.error(f"{args.folder} holds no photos.csv")
    if args.shots < 0:
        parser.error("--shots cannot be negative")

    answers: dict[str, list[Marked]] = {way: [] for way in ASKED_COLUMNS}
    for number in range(FOLDS):
        print(f"Fold {number + 1} of {FOLDS}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as work:
            fold = write_fold(args.folder, number, args.shots, Path(work))
            for way, marked in answers_in(fold, args.nabi, Path(work, "data"), train=not args.no_train).items():
                answers[way] += marked
    if args.answers:
        args.answers.write_text(json.dumps(answers), encoding="utf-8")
    print(json.dumps({way: figures_of(marked) for way, marked in answers.items()}))


if __name__ == "__main__":
    main()
