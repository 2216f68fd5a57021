"""Contrast, labels and focus, as axe-core judges them."""

import pytest

from benchmarks.driving import ROOT
from gallery.catalogue.details import Flag
from gallery.store.roles import OPERATOR, Role
from nabi.web.handlers import HANDLERS
from tests.support.drawn import photo
from tests.support.galleries import enrol, happen, ids_of, populate, send, visit_of
from tests.support.pages import go, settled

pytestmark = pytest.mark.slow

AXE = ROOT / "node_modules/axe-core/axe.min.js"
FAULTS = """async () => {
  const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
  const { violations } = await axe.run(document, { runOnly: tags, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 120)}`));
}"""
UNFOLD_ALL = "document.querySelectorAll('details').forEach((fold) => (fold.open = true))"


@pytest.mark.parametrize(("theme", "locale", "width"), [("light", "en-US", 390), ("dark", "ko-KR", 1280)])
def test_no_screen_breaks_a_rule_of_wcag_aa(sign_in, gallery, url, theme, locale, width):
    cats = populate(gallery, 5, shots=4)
    twin = enrol(gallery, "Twin", 20, (7, 8), colony="Park", sex="male")
    happen(gallery, twin, "neutered 2024, intact 2025")
    happen(gallery, cats[3], "neutered 2026-12-01")
    gallery.labelling.name(ids_of(gallery, cats[2])[:1], cats[0], OPERATOR)
    gallery.conversations.tell(visit_of(gallery, ids_of(gallery, twin)[:1]).id, "limps", OPERATOR, Flag.INJURED)
    sighting, _ = send(gallery, photo(10, 20), photo(10, shot=9))
    page, faults = sign_in(Role.ADMIN, color_scheme=theme, locale=locale, width=width), {}
    page.add_script_tag(path=AXE)

    def check(name):
        settled(page)
        faults[name] = page.evaluate(FAULTS)

    for name in (name.removeprefix("page_") for name, handler in HANDLERS.items() if handler.is_page):
        go(page, f"{name}?id={1 if name in ('colony', 'trapping') else twin}&cat={twin - 1}&visit={sighting}")
        page.evaluate(UNFOLD_ALL)
        check(name)
    go(page, f"answer?visit={sighting}")
    page.locator(".candidate").first.click()
    check("comparison")
    page.goto(f"{url}/join/{gallery.people.invite('Jun', Role.VOLUNTEER, OPERATOR)}")
    page.add_script_tag(path=AXE)
    check("door")
    assert {name: found for name, found in faults.items() if found} == {}
