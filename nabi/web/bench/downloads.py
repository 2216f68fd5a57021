"""The bench's files. Each is made when it is asked for, and none stays on the disk."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from fastapi import APIRouter, Request
from starlette.responses import Response, StreamingResponse

from nabi.web.http.guard import gallery_of
from trainer.exports.latex_table import table_latex
from trainer.exports.model_files import export_embeddings, export_model
from trainer.exports.paper_table import paper_files
from trainer.row_table import scores_csv, table_csv
from trainer.runs import Runs

CHUNK_BYTES = 2**20

router = APIRouter(prefix="/bench")


@router.get("/table.csv")
def table_as_csv(request: Request, run: int) -> Response:
    rows = Runs(gallery_of(request).folder).get(run).result.rows
    return Response(table_csv(rows), headers=_saved_as(f"experiment-{run}.csv"), media_type="text/csv")


@router.get("/table.tex")
def table_as_latex(request: Request, run: int) -> Response:
    rows = Runs(gallery_of(request).folder).get(run).result.rows
    return Response(table_latex(rows), headers=_saved_as(f"experiment-{run}.tex"), media_type="application/x-tex")


@router.get("/paper.zip")
def paper(request: Request, run: int) -> Response:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in paper_files(Runs(gallery_of(request).folder).get(run)).items():
            archive.writestr(name, content)
    return Response(packed.getvalue(), headers=_saved_as(f"experiment-{run}-paper.zip"), media_type="application/zip")


@router.get("/scores.csv")
def scores(request: Request, run: int) -> Response:
    gallery = gallery_of(request)
    runs = Runs(gallery.folder)
    by_row = {row.number: runs.scores(row) for row in runs.get(run).result.rows}
    cats = gallery.cats.by_id({query.cat for queries in by_row.values() for query in queries})
    content = scores_csv(by_row, {cat_id: cat.label for cat_id, cat in cats.items()})
    return Response(content, headers=_saved_as(f"experiment-{run}-scores.csv"), media_type="text/csv")


@router.get("/model.zip")
def model(request: Request) -> Response:
    packed = TemporaryFile()  # noqa: SIM115  (the response closes it)
    with TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w") as archive:
        exported = export_model(gallery_of(request), folder, by=request.state.person)
        for path in (exported.onnx_file, exported.json_file):
            archive.write(path, path.name)
    headers = _saved_as(f"nabi-model-{exported.model_id}.zip") | {"content-length": str(packed.tell())}
    return StreamingResponse(_chunks(packed), headers=headers, media_type="application/zip")


@router.get("/embeddings.npz")
def embeddings(request: Request) -> Response:
    with TemporaryDirectory() as folder:
        exported = export_embeddings(gallery_of(request), Path(folder, "embeddings.npz"), by=request.state.person)
        content = exported.file.read_bytes()
    headers = _saved_as(f"nabi-embeddings-{exported.model_id}.npz")
    return Response(content, headers=headers, media_type="application/octet-stream")


def _saved_as(name: str) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{name}"', "cache-control": "no-store"}


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
