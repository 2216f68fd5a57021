import pytest
from playwright.sync_api import expect

from gallery.store.roles import Role
from tests.support.pages import go, press, sees

pytestmark = pytest.mark.slow

# The waiting page reloads itself through a <meta>, which no fake clock reaches.
REFRESH_SOONER = """addEventListener("DOMContentLoaded", () => {
  document.querySelector("meta[http-equiv=refresh]")?.setAttribute("content", "1");
});"""


def test_someone_asks_through_the_poster_and_is_signed_in_once_approved(browser, sign_in):
    admin = sign_in(Role.ADMIN)
    go(admin, "people")
    press(admin, "Make a group link")
    press(admin, "Poster")
    expect(admin.get_by_alt_text("QR code of the link")).to_be_visible()
    with browser.new_context() as phone:
        phone.add_init_script(REFRESH_SOONER)
        mina = phone.new_page()
        mina.goto(admin.locator(".poster small").inner_text())
        mina.get_by_label("Your name").fill("<b>Mina</b>")
        press(mina, "Ask to join")
        sees(mina, "Thank you, <b>Mina</b>.")
        go(admin, "people")
        press(admin, "Approve")
        sees(admin, "<b>Mina</b> is now a volunteer.")
        expect(mina.get_by_role("link", name="Identify")).to_be_visible()
