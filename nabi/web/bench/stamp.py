"""How far things had come just before the bench was drawn. Its views show at least this much."""

import secrets
from dataclasses import dataclass

from gallery.gallery import Gallery
from trainer.runs import Runs, Status


@dataclass(frozen=True)
class Stamp:
    version: str  # of the gallery
    going: int  # the id of the run that is going, or 0
    rows: int  # that this run has finished

    @classmethod
    def of(cls, gallery: Gallery) -> "Stamp":
        run = Runs(gallery.folder).latest()
        if run is None or run.status != Status.RUNNING:
            return cls(str(gallery.version()), 0, 0)
        return cls(str(gallery.version()), run.id, len(run.result.rows))

    @classmethod
    def parse(cls, text: str) -> "Stamp":
        version, going, rows, _ = text.split()
        return cls(version, int(going), int(rows))

    def text(self) -> str:
        """Never the same twice, so that the browser always sees a change."""
        return f"{self.version} {self.going} {self.rows} {secrets.token_hex(4)}"
