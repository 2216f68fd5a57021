"""`nabi export-model` and `export-embeddings`."""

from pathlib import Path
from typing import Annotated

import typer

from nabi.cli.terminal import DEFAULT_DATA, Data, open_gallery, plain, warn

ModelId = Annotated[int | None, typer.Option(help="Its number in `nabi runs`; by default, the live model.")]


def export_model(
    folder: Annotated[Path, typer.Argument(metavar="DIR")], model: ModelId = None, data: Data = DEFAULT_DATA
) -> None:
    """Write model.onnx, from a cat's crop to its embedding, and model.json."""
    from trainer.exports import model_files

    done = model_files.export_model(open_gallery(data), folder, model)
    print(plain(f"Model {done.model_id} written to {done.onnx_file} and {done.json_file}. Licence: {done.licence}."))


def export_embeddings(
    out: Annotated[Path, typer.Argument(metavar="OUT.npz")], model: ModelId = None, data: Data = DEFAULT_DATA
) -> None:
    """Write each sighting's embedding and labels, for numpy.load."""
    from trainer.exports import model_files

    if out.suffix.lower() != ".npz":
        raise typer.BadParameter("the name must end in .npz")
    done = model_files.export_embeddings(open_gallery(data), out, model)
    if done.left_out:
        warn(f"Left out, since model {done.model_id} has not described them: {done.left_out}.")
    print(plain(f"{done.sightings} embeddings of model {done.model_id} written to {out}."))
