"""What every kind of job has at hand while it runs."""

from dataclasses import dataclass

from gallery.gallery import Gallery
from trainer.jobs.progress import Stage, Watcher
from trainer.runs import Run, Runs


@dataclass(frozen=True)
class Work:
    gallery: Gallery
    runs: Runs
    run: Run  # the job fills in its `result` as it goes
    watch: Watcher
    last_switch: int  # what `Models.last_switch` gave when the run was ordered

    def show_features(self, done: int, total: int) -> None:
        self.watch(Stage.FEATURES, done / total, None)
