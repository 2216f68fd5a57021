import re

from benchmarks.driving import ROOT
from tests.support.drawn import DrawnVision, photo
from tests.support.galleries import populate


def test_the_python_example_in_the_training_guide_runs(gallery, monkeypatch, capsys):
    populate(gallery)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/training.md").read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(gallery.folder.parent)
    monkeypatch.setattr("gallery.gallery.Vision", DrawnVision)
    (gallery.folder.parent / "new.jpg").write_bytes(photo(30, shot=9))
    names = {}
    exec(example, names)
    assert len(names["embeddings"]) == len(names["data"].ids) == 24
    assert names["embedding"].shape == names["embeddings"][0].shape
    assert capsys.readouterr().out.splitlines()[0] == "Cat 3"
    assert len(names["ranks"]) == len(names["study"].queries)
    assert (names["run"].status, names["run"].result.model_id) == ("done", gallery.models.live().id)
    assert (len(names["table"]), names["change"].row.recipe.loss) == (4, "arcface")
    assert names["report"] == names["run"].result.report
