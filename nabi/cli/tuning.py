"""`nabi tune-backbone`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from nabi.cli.experiments import ByPhoto, SplitSeed, SplitTable, Unseen, own_split
from nabi.cli.options import single_options, with_options
from nabi.cli.terminal import DEFAULT_DATA, Data, Json, open_gallery, plain, print_json, warn
from nabi.cli.training import print_conclusion, run_or_exit
from nabi.run_words import after_tuning
from nabi.texts import ENGLISH
from trainer.experiment import LIVE_BACKBONE
from trainer.orders import Tune
from trainer.recommending import conclusion
from trainer.tuning.plan import RECIPE_OPTIONS, USUAL_RECIPE, Tuning


@with_options(single_options(Tuning(), ["epochs", "patience"]), single_options(USUAL_RECIPE, RECIPE_OPTIONS))
def tune_backbone(
    folder: Annotated[Path, typer.Argument(help="For the new backbone. The same command goes on from its checkpoint.")],
    backbone: Annotated[str, typer.Option(help="The one to start from.")] = LIVE_BACKBONE,
    blocks: Annotated[str, typer.Option(metavar="N|all", help="The last blocks to train.")] = str(Tuning().blocks),
    split: SplitTable = None,
    unseen: Unseen = None,
    by_photo: ByPhoto = False,
    split_seed: SplitSeed = 0,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how long it would take.")] = False,
    json: Json = False,
    data: Data = DEFAULT_DATA,
    **options: Any,
) -> None:
    recipe = USUAL_RECIPE.but(**{name: options.pop(name) for name in RECIPE_OPTIONS})
    tuning = Tuning.of(blocks=blocks, recipe=recipe, **options)
    gallery = open_gallery(data)
    own = own_split(gallery, split, unseen, split_seed, by_photo=by_photo)
    order = Tune(folder=str(folder.resolve()), tuning=tuning, backbone=backbone, split=own)
    run = run_or_exit(gallery, replace(order, only_estimate=True))
    if not dry_run:
        warn(conclusion(run))
        run = run_or_exit(gallery, order)
    if json:
        print_json(run)
        return
    print_conclusion(run)
    for sentence in after_tuning(ENGLISH, run):
        print(plain(sentence))
