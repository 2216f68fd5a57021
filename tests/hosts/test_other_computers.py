"""What macOS, Windows, old GPUs, containers and buckets do differently, played by stand-ins."""

import errno
import mimetypes
import subprocess
import sys
from pathlib import Path

import httpx
import onnx.parser
import pytest
import torch

from benchmarks.driving import ROOT
from gallery.maintenance.backup.restoring import restore
from gallery.maintenance.backup.saving import Saver
from gallery.store import files
from reid_core.networks.devices import torch_device
from reid_core.networks.onnx.sessions import open_session
from tests.support.galleries import populate
from tests.support.servers import serving
from trainer.execution import run_now
from trainer.orders import Retrain
from trainer.recipe import Recipe
from trainer.runs import Runs

LISTING_MODULES = """
import atexit, runpy, sys
from tests.support.command import use_tiny_embedder
use_tiny_embedder()
atexit.register(lambda: print(*sys.modules))
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""
IDENTITY = '<ir_version: 9, opset_import: ["": 20]> same (float[1] x) => (float[1] y) { y = Identity(x) }'


def modules_loaded_by(*words):
    command = [sys.executable, "-c", LISTING_MODULES, *map(str, words)]
    return set(subprocess.check_output(command, cwd=ROOT, text=True).split())


def test_the_train_command_never_loads_faiss_beside_torch(gallery):
    populate(gallery, cats=30)
    loaded = modules_loaded_by("tests.support.command", "train", "--steps", 5, "--data", gallery.folder)
    assert loaded & {"torch", "faiss"} == {"torch"}


@pytest.mark.parametrize(("recipe", "heavy"), [(Recipe(steps=5), {"torch"}), (Recipe(head="whitening"), set())])
def test_a_background_run_never_loads_faiss_and_loads_torch_only_to_train(gallery, recipe, heavy):
    populate(gallery, cats=30)
    runs = Runs(gallery.folder)
    run = runs.begun(1, Retrain(recipe=recipe), mark=0)
    loaded = modules_loaded_by("trainer", gallery.folder, run.id, gallery.models.last_switch())
    assert runs.get(run.id).status == "done"
    assert loaded & {"torch", "faiss"} == heavy


def hold_as_windows_does(monkeypatch, times):
    real_replace = Path.replace
    refusal = PermissionError(errno.EACCES, "Access is denied")
    refusal.winerror = 5
    refusals = [refusal] * times

    def replace(draft, path):
        if refusals:
            raise refusals.pop()
        return real_replace(draft, path)

    monkeypatch.setattr(Path, "replace", replace)


def test_a_file_that_a_reader_holds_is_replaced_once_it_is_free(tmp_path, monkeypatch):
    (tmp_path / "progress").write_bytes(b"old")
    hold_as_windows_does(monkeypatch, times=3)
    files.write_whole(tmp_path / "progress", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_file_that_is_never_freed_stays_as_it_was(tmp_path, monkeypatch):
    (tmp_path / "progress").write_bytes(b"old")
    hold_as_windows_does(monkeypatch, times=100)
    monkeypatch.setattr(files, "PAUSES_SECONDS", (0, 0))
    with pytest.raises(PermissionError):
        files.write_whole(tmp_path / "progress", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(("name", "kind"), [("app.js", "javascript"), ("nabi.css", "text/css")])
def test_scripts_and_styles_keep_their_type_whatever_windows_registry_says(site, monkeypatch, name, kind):
    mimetypes.guess_type(name)  # reads the system's table
    monkeypatch.setitem(mimetypes.types_map, Path(name).suffix, "text/plain")
    with serving(site) as url:
        assert kind in httpx.get(f"{url}/nabi/{name}").headers["content-type"]


@pytest.fixture
def old_gpu(monkeypatch):
    """Torch says that there is a GPU, and fails on it."""
    real_ones = torch.ones

    def ones(*shape, device=None, **options):
        if device == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
        return real_ones(*shape, device=device, **options)

    torch_device.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: True)
        patch.setattr(torch, "ones", ones)
        patch.setattr(torch.accelerator, "current_stream", lambda: torch.Stream("cpu"))  # the optimiser asks
        yield
    torch_device.cache_clear()


def test_a_gpu_that_is_too_old_is_named_and_training_uses_the_processor(gallery, old_gpu, caplog):
    populate(gallery, cats=30)
    assert run_now(gallery, Retrain(recipe=Recipe(steps=5))).status == "done"
    assert caplog.text.count("no kernel image") == 1


@pytest.mark.parametrize(("asked", "lanes", "threads"), [("0", 1, 2), ("0", 2, 1), ("0", 4, 1), ("6", 2, 3)])
def test_threads_keep_to_a_containers_quota_unless_a_number_is_given(monkeypatch, asked, lanes, threads):
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 64)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setenv("NABI_THREADS", asked)
    session = open_session(onnx.parser.parse_model(IDENTITY).SerializeToString(), lanes)
    assert session.get_session_options().intra_op_num_threads == threads


def test_backups_reach_a_bucket_that_refuses_to_reopen_a_file_for_writing(gallery, tmp_path, monkeypatch):
    bucket = tmp_path / "bucket"
    real_open = Path.open

    def open_once(path, mode="r", *others, **options):
        if path.is_relative_to(bucket) and path.exists() and mode not in ("r", "rb"):
            raise PermissionError(errno.EPERM, "Operation not permitted")
        return real_open(path, mode, *others, **options)

    monkeypatch.setattr(Path, "open", open_once)
    populate(gallery, cats=2)
    saver = Saver(gallery.record, bucket)
    saver.save(may_claim=True)
    newest = saver.save(may_claim=False)
    assert restore(bucket, tmp_path / "restored").snapshot == newest
