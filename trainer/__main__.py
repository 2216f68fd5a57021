"""The background run: `python -m trainer DATA_FOLDER RUN_ID LAST_SWITCH`, as trainer.jobs.background starts it."""

import sys

from trainer.jobs.priority import yield_the_processor

if __name__ == "__main__":
    yield_the_processor()
    # Imported only now, so that the seconds it takes are spent at low priority too.
    from gallery.gallery import Gallery
    from trainer.execution import execute
    from trainer.runs import Runs

    gallery = Gallery(sys.argv[1])
    runs = Runs(gallery.folder)
    execute(gallery, runs, runs.get(int(sys.argv[2])), int(sys.argv[3]))
