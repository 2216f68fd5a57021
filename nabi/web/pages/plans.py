"""The plan of an import: looking it over, changing it, and then Import or Cancel."""

from dataclasses import replace
from typing import Any

from pydantic import Json

from gallery.store.names import tidy_name
from gallery.store.roles import Permission
from gallery.transfer.choices import COLUMN_CHOICES, FolderRole
from gallery.transfer.decisions import NOTHING_DECIDED
from gallery.transfer.namesakes import ANOTHER_CAT
from gallery.transfer.unfinished import is_unfinished, note_end
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.rendering import address
from nabi.web.uploads.import_files import is_kept
from nabi.web.uploads.waiting_import import WaitingImport
from reid_core.errors import NabiError


@page(Permission.CURATE)
def plan(call: Call, id: str = "") -> Reply:
    waiting = call.site.plans_of(call.person).get(id)
    if waiting is None:
        is_wanted = is_kept(call.uploads, id) and id not in call.site.waiting_imports
        return call.screen("admin/no_plan", is_wanted=is_wanted, is_running=call.site.is_running(id))
    return call.screen(
        "admin/plan",
        waiting=waiting,
        drawn=waiting.drawn(),
        colonies=[colony.name for colony in call.gallery.colonies.all()],
        COLUMN_CHOICES=COLUMN_CHOICES,
        FolderRole=FolderRole,
        ANOTHER_CAT=ANOTHER_CAT,
        NOTHING_DECIDED=NOTHING_DECIDED,
    )


# Headers and paths come as JSON, since a form's field does not keep every character.
@action(Permission.CURATE, slow=True)
def read_column_as(call: Call, id: str, table: Json[str], header: Json[str], column: str) -> Reply:
    with call.site.import_lock:
        waiting = _waiting(call, id)
        choices = waiting.decisions.choices
        columns = choices.columns | {table: choices.columns.get(table, {}) | {header: column}}
        return _change(waiting, f"table {table}", choices=replace(choices, columns=columns))


@action(Permission.CURATE, slow=True)
def read_folder_as(call: Call, id: str, path: Json[str], role: str) -> Reply:
    with call.site.import_lock:
        waiting = _waiting(call, id)
        choices = waiting.decisions.choices
        return _change(waiting, "folders", choices=replace(choices, folders=choices.folders | {path: role}))


@action(Permission.CURATE, slow=True)
def settle_namesake(call: Call, id: str, rows: str, answer: str, part: str = "") -> Reply:
    with call.site.import_lock:
        waiting = _waiting(call, id)
        return _change(waiting, part, namesakes=waiting.decisions.namesakes | {rows: answer})


@action(Permission.CURATE, slow=True)
def choose_plan_colony(call: Call, id: str, colony: Json[str]) -> Reply:
    with call.site.import_lock:
        return _change(_waiting(call, id), "", colony=colony and tidy_name(colony))


@action(Permission.CURATE, slow=True)
def reset_plan(call: Call, id: str) -> Reply:
    with call.site.import_lock:
        _waiting(call, id).decide(NOTHING_DECIDED)
    return Reply()


@action(Permission.CURATE, slow=True)
def start_import(call: Call, id: str, digest: str) -> Reply:
    """`digest` is that of the plan on the person's screen."""
    site = call.site
    with site.import_lock:
        waiting = _waiting(call, id)
        if site.is_importing:
            raise NabiError("An import is still going; wait for it to end.")
        job = waiting.start(call.person, digest)
        if job is None:
            changed = NabiError("The plan has changed, so nothing was imported; look it over, and press Import again.")
            return Reply(error=call.texts.say(changed), go=address("plan", id=id))
        site.importing = job
    return Reply(go=_origin(waiting))


@action(Permission.CURATE, slow=True)
def cancel_plan(call: Call, id: str) -> Reply:
    with call.site.import_lock:
        waiting = _waiting(call, id)
        waiting.files.discard()
        if is_unfinished(call.gallery.record, id):
            note_end(call.gallery.record)
    return call.notice("Cancelled. The uploaded files are deleted.", go=_origin(waiting))


def _waiting(call: Call, plan_id: str) -> WaitingImport:
    if waiting := call.site.plans_of(call.person).get(plan_id):
        return waiting
    if is_kept(call.uploads, plan_id) and plan_id not in call.site.waiting_imports:
        raise NabiError("The server has restarted; wait a moment for the plan to come back, and try again.")
    raise NabiError("That plan has been imported or cancelled already.")


def _change(waiting: WaitingImport, part: str, **decided: Any) -> Reply:
    waiting.decide(replace(waiting.decisions, **decided))
    waiting.last_changed = part
    return Reply()


def _origin(waiting: WaitingImport) -> str:
    return address("review" if waiting.is_drop else "data")
