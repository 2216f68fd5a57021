"""Handing files over for an import, what came of it, and exporting. plans.py has the step between."""

from gallery.importing.unfinished import is_unfinished, note_end
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action
from nabi.web.rendering import address
from nabi.web.uploads.background_import import BackgroundImport
from nabi.web.uploads.import_files import UploadSet, is_kept
from nabi.web.uploads.waiting_import import WaitingImport
from reid_core.errors import NabiError


@action(Permission.CURATE, slow=True)
def drop(call: Call, colony_id: str = "") -> Reply:
    """Many photos with no names, for the review queue."""
    return _hand_over(call, is_drop=True, colony_id=colony_id)


@action(Permission.MANAGE_DATA, slow=True)
def import_files(call: Call) -> Reply:
    names = call.form.get("file_name", [])
    if len(set(names)) < len(names):
        call.uploads.discard(call.form)
        raise NabiError("Two of the files have the same name; send them in a ZIP or as a folder.")
    return _hand_over(call, is_drop=False)


def _hand_over(call: Call, *, is_drop: bool, colony_id: str = "") -> Reply:
    """The browser does this again after a restart. The plan then waits as it did, or its import goes on."""
    site = call.site
    files = UploadSet(call.uploads, call.form, call.person)
    with site.import_lock:
        if len(files.lost()) == len(files.openers):
            files.discard()
            raise NabiError("The upload did not arrive; send it again.")
        if files.id not in site.waiting_imports:
            call.gallery.clock.adopt(call.fields.get("_zone", ""))
            chosen = None if files.is_kept else call.gallery.colonies.chosen(colony_id)
            colony = call.gallery.colonies.name_of(chosen) if chosen else ""
            may_go_on = files.choices() is not None and is_unfinished(call.gallery.record, files.id)
            waiting = WaitingImport(call.gallery, files, call.person, is_drop=is_drop, colony=colony)
            site.waiting_imports = {
                one.id: one for one in [*site.waiting_imports.values(), waiting] if one.files.is_kept
            }
            if may_go_on and not site.is_importing:
                site.importing = waiting.start(call.person, digest=None) or site.importing
    return Reply(go=address("plan", id=files.id), facts={"plan": files.id})


@action(Permission.CURATE, slow=True)
def check_uploads(call: Call, file: list[str], plan: list[str]) -> Reply:
    """Tells the browser which of its uploads and plans are gone, and which plans need their tokens again."""
    kept = [one for one in plan if is_kept(call.uploads, one)]
    facts = {
        "lost": call.uploads.lost(file),
        "ended": [one for one in plan if one not in kept],
        "wanted": [one for one in kept if one not in call.site.waiting_imports],
    }
    return Reply(facts=facts)


@action(Permission.CURATE, slow=True)
def discard_uploads(call: Call) -> Reply:
    call.uploads.discard(call.form)
    return Reply()


@action(Permission.CURATE, slow=True)
def dismiss_import(call: Call) -> Reply:
    with call.site.import_lock:
        if not call.site.is_importing:
            unfinished = call.site.importing.unfinished
            # While its files wait, the note keeps a second try from making the same cats again.
            if not (unfinished and is_kept(call.uploads, unfinished.plan_id)):
                note_end(call.gallery.record)
            call.site.importing = BackgroundImport(call.gallery, is_dismissed=True)
    return Reply()


@action(Permission.MANAGE_DATA, slow=True)
def export(call: Call) -> Reply:
    """Shows what the ZIP holds and lacks, and then offers it."""
    return call.screen("admin/exported", report=call.gallery.exporting(call.person).check())
