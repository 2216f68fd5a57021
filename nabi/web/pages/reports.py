"""Colonies, their report, and the cats behind each of its figures."""

from gallery.catalogue.care.report import Figure, Period, operations_in
from gallery.catalogue.cats import Show
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, page
from nabi.web.pages.paging import has_next_page, one_page
from nabi.web.report_scope import colony_names, without_names
from reid_core.errors import NabiError

REGULARS_SHOWN = 24
FACES_A_COLONY = 5
CATS_A_PAGE = 120


@page(Permission.IDENTIFY)
def colonies(call: Call) -> Reply:
    gallery = call.gallery
    names = colony_names(gallery, call.texts, [])
    report = gallery.census.report(gallery.census.period(), names)
    present = {colony: figures.lists[Figure.PRESENT][:FACES_A_COLONY] for colony, figures in report.by_colony.items()}
    cats = gallery.cats.by_id(counted.cat_id for some in present.values() for counted in some)
    return call.screen("colonies/colonies", colonies=gallery.colonies.all(), report=report, present=present, cats=cats)


@page(Permission.IDENTIFY)
def colony(call: Call, id: int) -> Reply:
    gallery = call.gallery
    return call.screen(
        "colonies/colony",
        id=id,
        name=gallery.colonies.name_of(id),
        report=gallery.census.report(gallery.census.period(), [id]),
        needs=gallery.attention.needs([id]),
        cameras=gallery.cameras.all(),
        probable=gallery.guesses.last_probably_seen(),
        regulars=gallery.cats.regulars(id, REGULARS_SHOWN),
        in_the_street=gallery.cats.search(colony=id, show=Show.IN_THE_STREET, size=0).total,
    )


@page(Permission.IDENTIFY)
def colony_report(call: Call, colony: list[int], start: str = "", end: str = "", unnamed: bool = False) -> Reply:
    gallery = call.gallery
    names = colony_names(gallery, call.texts, colony)
    report, problem = None, None
    try:
        report = gallery.census.report(gallery.census.period(start, end), names)
    except NabiError as error:
        problem = error
    return call.screen(
        "colonies/colony_report",
        report=report,
        problem=problem,
        typed=Period(start, end),
        names=without_names(names, call.texts) if unnamed else names,
        unnamed=unnamed,
        group_name=gallery.settings.group_name,
        operations=operations_in(report, gallery.cats) if report else [],
        figures=Figure,
        chosen=colony,
        choices=colony_names(gallery, call.texts, []),
        today=gallery.clock.now().date(),
    )


@page(Permission.IDENTIFY)
def counted(
    call: Call, colony: list[int], figure: Figure = Figure.PRESENT, start: str = "", end: str = "", page: int = 0
) -> Reply:
    gallery = call.gallery
    names = colony_names(gallery, call.texts, colony)
    report = gallery.census.report(gallery.census.period(start, end), names)
    entries = sorted(report.total.lists[figure], key=lambda entry: entry.day or "")
    shown = one_page(entries, page, CATS_A_PAGE)
    return call.screen(
        "colonies/counted",
        figure=figure,
        period=report.period,
        names=names,
        chosen=colony,
        total=len(entries),
        entries=shown,
        cats=gallery.cats.by_id(entry.cat_id for entry in shown),
        page=page,
        more=has_next_page(len(entries), page, CATS_A_PAGE),
    )
