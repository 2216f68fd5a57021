import pytest

from tests.support.importing import run, write_csv


@pytest.fixture
def bring(gallery, tmp_path):
    """Imports a CSV with these rows."""
    return lambda *rows, **options: run(gallery, write_csv(tmp_path / "cats.csv", *rows), **options)


@pytest.fixture
def saved(tmp_path):
    def save(files):
        for name, data in files.items():
            path = tmp_path / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path if len(files) == 1 else tmp_path / "in"

    return save


@pytest.fixture
def round_trip(gallery, opened, tmp_path):
    """Exports the gallery, and returns a new one into which that was imported twice."""

    def round_trip():
        gallery.export(tmp_path / "out.zip")
        copy = opened("copy")
        assert run(copy, tmp_path / "out.zip").skipped == []
        assert run(copy, tmp_path / "out.zip").change_id is None
        assert run(gallery, tmp_path / "out.zip").change_id is None
        return copy

    return round_trip
