"""Who reaches the bench, and what it sends."""

import io
import json
import tempfile
import zipfile

import numpy as np
import pytest

from benchmarks.driving import Client
from gallery.store.roles import Role
from nabi.locales import languages
from nabi.web.assembly import build_app
from nabi.web.bench import downloads, mounting
from nabi.web.http.access import rule_for
from tests.support.bench import EVENT
from tests.support.galleries import populate
from tests.support.servers import every_route


@pytest.fixture
def admin(gallery, url):
    return Client(url).join(gallery, "Ada", Role.ADMIN)


@pytest.fixture
def routes(site):
    """Every route that the mounted apps really have, and the real name of their events' route."""
    found = {*every_route(mounting.router.routes), *every_route(downloads.router.routes)}
    for language in languages():
        bench = mounting.BenchApp(site, language)
        found |= {*every_route(bench.built().routes, bench.path), ("POST", f"{bench.path}/gradio_api/run/predict")}
    assert len(found) > 120
    return found


@pytest.mark.parametrize(
    ("role", "statuses"), [(None, {401}), (Role.VOLUNTEER, {403, 404}), (Role.CURATOR, {403, 404})]
)
def test_nobody_but_an_admin_passes_any_route_of_the_bench(gallery, url, routes, monkeypatch, role, statuses):
    monkeypatch.delattr(mounting.BenchApp, "built")  # so a request that got past the guard would be a 500
    client = Client(url).join(gallery, "Mina", role) if role else Client(url)
    assert {client.request(method, path).status_code for method, path in routes} == statuses


def test_of_gradios_routes_even_an_admin_has_only_the_page_its_files_and_its_events(routes):
    passing = {f"{method} {path}" for method, path in routes if "/en/" in path and rule_for(f"{method} {path}")}
    files = ("", "config", "theme.css", "gradio_api/info", "gradio_api/app_id", "assets/1", "static/1", "svelte/1")
    passing = {line for line in passing if "/assets/src-" not in line}  # an asset that is mended for old browsers
    assert passing == {f"POST {EVENT}", *(f"GET /bench/en/{name}" for name in files)}


def test_an_event_cannot_name_a_file(admin, tmp_path):
    dressed = {"path": str(tmp_path / "private.txt"), "meta": {"_type": "gradio.FileData"}}
    for data in ([dressed], [[{"value": dressed}]]):
        assert admin.post(EVENT, json={"fn_index": 0, "data": data}).status_code == 400


def test_no_event_waits_in_gradios_queue_where_the_guard_could_not_check_it(admin):
    config = admin.get("/bench/en/config").json()
    assert {event["queue"] for event in config["dependencies"]} == {False}
    assert not config["connect_heartbeat"]


def test_the_bench_opens_in_the_browsers_language(admin):
    page = admin.get("/bench", headers={"accept-language": "ko-KR"}, follow_redirects=True)
    assert (page.status_code, page.url.path) == (200, "/bench/ko/")


def test_the_server_starts_without_building_the_bench(site, monkeypatch):
    built = []
    monkeypatch.setattr(mounting, "build_bench", lambda *arguments: built.append(arguments))
    build_app(site)
    assert built == []


def test_the_model_and_the_embeddings_download_and_leave_no_file_behind(admin, gallery, tmp_path, monkeypatch):
    populate(gallery, 2)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    model = zipfile.ZipFile(io.BytesIO(admin.get("/bench/model.zip").content))
    embeddings = np.load(io.BytesIO(admin.get("/bench/embeddings.npz").content))
    assert model.namelist() == ["model.onnx", "model.json"]
    assert json.loads(model.read("model.json"))["licence"] == "MIT"
    assert len(set(embeddings["cat"])) == 2
    assert [*scratch.iterdir(), *gallery.folder.glob("uploads/*")] == []


@pytest.mark.parametrize(
    ("path", "sentence"),
    [
        ("table.csv?run=7", "There is no run 7."),
        ("scores.csv?run=x", "The field run is missing or wrong."),
        ("embeddings.npz", "No photo has an embedding from model 1 yet."),
    ],
)
def test_a_download_that_cannot_be_made_says_why(admin, path, sentence):
    assert admin.get(f"/bench/{path}").json() == {"error": sentence}
