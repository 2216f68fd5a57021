"""Importing and exporting on the page."""

import threading
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from gallery.store.roles import Permission
from gallery.transfer.reading import Opener
from gallery.transfer.sources import Source, open_uploads, unlabelled
from gallery.transfer.tables import Verbatim
from gallery.transfer.unfinished import note_end
from nabi.web.background_import import BackgroundImport
from nabi.web.export_download import write_export
from nabi.web.handlers import Call, Reply, action
from reid_core.errors import NabiError

_starting = threading.Lock()


@action(Permission.CURATE, slow=True)
def drop(call: Call, colony_id: str = "") -> Reply:
    """Many photos with no names, for the review queue."""
    chosen = call.gallery.colonies.chosen(colony_id)
    colony = Verbatim(call.gallery.colonies.name_of(chosen)) if chosen else ""
    return _start(call, nullcontext(unlabelled(_sent_files(call), colony)))


@action(Permission.MANAGE_DATA, slow=True)
def import_files(call: Call) -> Reply:
    sent = _sent_files(call)
    files = dict(sent)
    if len(files) < len(sent):
        call.uploads.discard(call.form)
        raise NabiError("Two of the files have the same name; send them in a ZIP or as a folder.")
    return _start(call, open_uploads(files))


@action(Permission.CURATE, slow=True)
def dismiss_import(call: Call) -> Reply:
    with _starting:
        if not call.site.is_importing:
            note_end(call.gallery.record)
            call.site.importing = BackgroundImport(call.gallery)
    return Reply()


@action(Permission.MANAGE_DATA, slow=True)
def export(call: Call) -> Reply:
    """Shows what the ZIP holds and lacks, and then offers it."""
    token, report = write_export(call.site, call.person)
    return call.screen("exported", report=report, token=token)


def _sent_files(call: Call) -> list[tuple[str, Opener]]:
    files = [(sent.name, sent.open) for sent in call.uploads.received(call.form)]
    if not files:
        raise NabiError("The upload did not arrive; send it again.")
    return files


def _start(call: Call, source: AbstractContextManager[Source]) -> Reply:
    discard = partial(call.uploads.discard, call.form)
    with _starting:
        if call.site.is_importing:
            discard()
            raise NabiError("An import is still going; wait for it to end.")
        job = BackgroundImport(call.gallery)
        job.begin(source, discard, call.person)
        call.site.importing = job
    return Reply()
