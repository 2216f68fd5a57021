import re

from benchmarks.driving import ROOT
from tests.support.galleries import populate


def test_the_python_example_in_the_training_guide_runs(gallery, monkeypatch):
    populate(gallery)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/training.md").read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(gallery.folder.parent)
    names = {}
    exec(example, names)
    assert len(names["embeddings"]) == len(names["data"].ids) == 24
    assert len(names["ranks"]) == len(names["study"].queries)
    assert (names["run"].status, names["run"].result.model_id) == ("done", gallery.models.live().id)
    assert names["report"] == names["run"].result.report
