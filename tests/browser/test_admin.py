import pytest

from gallery.store.roles import OPERATOR, Role
from nabi.web.handlers import HANDLERS
from tests.support.drawn import photo
from tests.support.galleries import enrol, ids_of, populate, send, visit_of
from tests.support.pages import go

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("locale", ["en-US", "ko-KR"])
def test_every_page_draws_and_fits_a_phone(sign_in, gallery, locale):
    cats = populate(gallery)
    enrol(gallery, "Long" * 25, 20, (7, 8), colony="Colony" * 16, status="dead")
    gallery.labelling.name(ids_of(gallery, cats[2])[:2], cats[0], OPERATOR)
    gallery.conversations.ask(visit_of(gallery, send(gallery, photo(1, 2))).id, "Who?", OPERATOR)
    gallery.joining.ask(gallery.joining.new_link(OPERATOR), "Long" * 25, "a token")
    page = sign_in(Role.ADMIN, locale=locale)
    for name in (name.removeprefix("page_") for name, handler in HANDLERS.items() if handler.is_page):
        row_id = 1 if name in ("colony", "trapping") else 9
        go(page, f"{name}?id={row_id}&cat=1&visit=27")
        assert page.locator("#screen > .callout.warn + a[href='#/identify']").count() == 0, page.inner_text("#screen")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
