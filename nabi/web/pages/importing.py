"""Importing on the page."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from gallery.store.roles import Permission
from gallery.transfer.sources import Source, open_uploads, unlabelled
from nabi.web.background_import import BackgroundImport
from nabi.web.handlers import Call, Reply, action
from reid_core.errors import NabiError

_starting = threading.Lock()


def _start_import(
    call: Call, file: list[str], file_name: list[str], opener: Callable[..., AbstractContextManager[Source]]
) -> Reply:
    site = call.site
    files = {name: sent.open for name, sent in zip(file_name, call.uploads.received(call.form), strict=False)}
    discard = partial(call.uploads.discard, call.form)
    if not files:
        raise NabiError("The upload did not arrive; send it again.")
    with _starting:
        if site.is_importing:
            discard()
            raise NabiError("An import is still going; wait for it to end.")
        if len(files) < len(file):
            discard()
            raise NabiError("Two of the files have the same name; send them in a ZIP or as a folder.")
        site.importing = BackgroundImport(site.gallery, opener(files), discard, call.person)
        site.importing.start()
    return Reply()


@action(Permission.CURATE, slow=True)
def drop(call: Call, file: list[str], file_name: list[str], colony_id: str = "") -> Reply:
    """Many photos with no names, for the review queue. Their files are numbered, since two may share a name."""
    chosen = call.gallery.colonies.chosen(colony_id)
    colony = call.gallery.colonies.name_of(chosen) if chosen else ""
    numbered = [f"{name} ({number})" for number, name in enumerate(file_name, 1)]
    return _start_import(call, file, numbered, lambda files: nullcontext(unlabelled(list(files.items()), colony)))


@action(Permission.MANAGE_DATA, slow=True)
def import_files(call: Call, file: list[str], file_name: list[str]) -> Reply:
    return _start_import(call, file, file_name, open_uploads)
