"""The plan of an import: its questions step by step, the cats as they will be, and then Import or Cancel."""

from enum import StrEnum
from itertools import dropwhile

from pydantic import Json

from gallery.importing.choices import NOTHING_CHOSEN, FolderRole
from gallery.importing.identity import ANOTHER_CAT
from gallery.importing.plan import Plan
from gallery.importing.unfinished import is_unfinished, note_end
from gallery.store.roles import Permission
from gallery.tables.columns import COLUMN_CHOICES
from gallery.tables.values import DayOrder
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.rendering import address
from nabi.web.uploads.import_files import is_kept
from nabi.web.uploads.waiting_import import WaitingImport, photo_key
from reid_core.errors import NabiError


class PlanStep(StrEnum):
    COLUMNS = "columns"
    VALUES = "values"
    FOLDERS = "folders"
    NAMESAKES = "namesakes"
    CATS = "cats"


@page(Permission.CURATE)
def plan(call: Call, id: str = "", step: PlanStep | None = None, page: int = 0) -> Reply:
    """With no step, it opens the first that has something to ask."""
    waiting = call.site.plans_of(call.person).get(id)
    if waiting is None:
        is_wanted = is_kept(call.uploads, id) and id not in call.site.waiting_imports
        return call.screen("plan/no_plan", is_wanted=is_wanted, is_running=call.site.is_running(id))
    drawn = waiting.drawn()
    steps = _steps_of(drawn.plan) if drawn and drawn.plan else {}
    if steps and step not in steps:
        return Reply(go=address("plan", id=id, step=next(one for one, asks in steps.items() if asks)))
    later = list(dropwhile(lambda one: one != step, steps))[1:]
    return call.screen(
        "plan/plan",
        waiting=waiting,
        drawn=drawn,
        steps=steps,
        step=step,
        next_step=next((one for one in later if steps[one]), None),
        page=max(page, 0),
        colonies=[colony.name for colony in call.gallery.colonies.all()],
        photo_key=photo_key,
        COLUMN_CHOICES=COLUMN_CHOICES,
        DayOrder=DayOrder,
        FolderRole=FolderRole,
        ANOTHER_CAT=ANOTHER_CAT,
        NOTHING_CHOSEN=NOTHING_CHOSEN,
    )


def _steps_of(drawn: Plan) -> dict[PlanStep, bool]:
    """Those that have something to show, each with whether it has something to ask."""
    tables, folders, namesakes = drawn.source.tables, drawn.source.folders, drawn.identities.namesakes
    columns = [(table, column) for table in tables if not table.refusal for column in table.columns]
    asking = {
        PlanStep.COLUMNS: [bool(table.refusal or (table.left_out and not table.is_remembered)) for table in tables],
        PlanStep.VALUES: [
            bool(column.questions) or (column.needs_order and column.header not in table.choices.dates)
            for table, column in columns
            if column.needs_order or any(value.options for value in column.values.values())
        ],
        PlanStep.FOLDERS: [folder.is_guessed for folder in folders],
        PlanStep.NAMESAKES: [one.in_doubt and one.group.key not in drawn.choices.namesakes for one in namesakes],
        PlanStep.CATS: [True],
    }
    return {step: any(asks) for step, asks in asking.items() if asks}


@action(Permission.CURATE, slow=True)
def choose_in_plan(call: Call, id: str, path: Json[tuple[str, ...]], answer: str = "") -> Reply:
    """The path comes as JSON, since a form's field does not keep every character of a header."""
    with call.site.import_lock:
        waiting = _waiting(call, id)
        waiting.decide(waiting.choices.with_answer(path, answer))
    return Reply()


@action(Permission.CURATE, slow=True)
def reset_plan(call: Call, id: str) -> Reply:
    with call.site.import_lock:
        _waiting(call, id).decide(NOTHING_CHOSEN)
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
            return Reply(error=call.texts.say(changed), go=address("plan", id=id, step=PlanStep.CATS))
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


def _origin(waiting: WaitingImport) -> str:
    return address("review" if waiting.is_drop else "data")
