"""Who may call what. The tables are written out, so that a change of role in the source has to be repeated here."""

import pytest

from benchmarks.driving import Client
from gallery.store.roles import OPERATOR, Role
from nabi.web.assembly import STATIC, build_blocks
from nabi.web.bench import downloads as bench_downloads
from nabi.web.handlers import HANDLERS
from nabi.web.http import api, downloads, report_workbook, routes, sign_in
from nabi.web.http.access import RULES, rule_for
from nabi.web.http.page_files import PageFiles
from tests.support.galleries import enrol

LADDER = ["stranger", "volunteer", "curator", "admin"]
HANDLER_ROLES = {
    "page_identify": "volunteer",
    "page_answer": "volunteer",
    "page_sighting": "volunteer",
    "page_box": "volunteer",
    "page_cats": "volunteer",
    "page_cat": "volunteer",
    "page_kept_cats": "volunteer",
    "page_photos": "volunteer",
    "page_colonies": "volunteer",
    "page_colony": "volunteer",
    "page_printout": "volunteer",
    "page_trapping": "volunteer",
    "page_disputes": "curator",
    "page_colony_report": "volunteer",
    "page_counted": "volunteer",
    "tap_event": "volunteer",
    "take_back": "volunteer",
    "date_today": "volunteer",
    "correct_event": "volunteer",
    "remove_event": "volunteer",
    "add_event": "curator",
    "move_cat": "curator",
    "page_history": "volunteer",
    "page_mine": "volunteer",
    "page_attention": "volunteer",
    "turn_notifications_on": "volunteer",
    "turn_notifications_off": "volunteer",
    "remove_group": "curator",
    "page_cameras": "admin",
    "add_camera": "admin",
    "remove_camera": "admin",
    "page_just_checking": "volunteer",
    "check_photos": "volunteer",
    "upload": "volunteer",
    "name": "volunteer",
    "name_new": "volunteer",
    "ask": "volunteer",
    "tell": "volunteer",
    "withdraw_flag": "volunteer",
    "take_apart": "volunteer",
    "choose_cat": "volunteer",
    "find_cats": "volunteer",
    "other_cat": "volunteer",
    "rebox": "volunteer",
    "annotate": "volunteer",
    "remove": "volunteer",
    "undo": "volunteer",
    "second_device": "volunteer",
    "page_edit": "curator",
    "page_merge": "curator",
    "page_split": "curator",
    "page_review": "curator",
    "page_empty_frames": "curator",
    "name_group": "curator",
    "name_offered": "volunteer",
    "sort_pending": "curator",
    "sift": "curator",
    "page_questions": "curator",
    "page_duplicates": "curator",
    "page_suspects": "curator",
    "page_divided": "curator",
    "save_cat": "curator",
    "set_cover": "curator",
    "delete_cat": "curator",
    "merge_cats": "curator",
    "add_colony": "curator",
    "rename_colony": "curator",
    "merge_colonies": "curator",
    "drop": "curator",
    "check_uploads": "curator",
    "discard_uploads": "curator",
    "page_plan": "curator",
    "choose_in_plan": "curator",
    "reset_plan": "curator",
    "start_import": "curator",
    "cancel_plan": "curator",
    "dismiss_import": "curator",
    "reply": "curator",
    "tell_apart": "curator",
    "vouch": "curator",
    "page_data": "admin",
    "import_files": "admin",
    "export": "admin",
    "back_up": "admin",
    "restore_beside": "admin",
    "check": "admin",
    "purge": "admin",
    "erase": "admin",
    "set_time_zone": "admin",
    "set_group_name": "admin",
    "dismiss_start_warnings": "admin",
    "page_people": "admin",
    "invite": "admin",
    "page_address": "admin",
    "dismiss_checklist": "admin",
    "new_link": "admin",
    "api_token": "admin",
    "set_role": "admin",
    "revoke": "admin",
    "page_poster": "admin",
    "new_group_link": "admin",
    "close_group_link": "admin",
    "approve": "admin",
    "decline": "admin",
}
ROUTE_ROLES = {
    "GET /healthz": "stranger",
    "GET /manifest.json": "stranger",
    "GET /nabi/logo.svg": "stranger",
    "GET /join/": "stranger",
    "GET /join/{link}": "stranger",
    "POST /join/{link}": "stranger",
    "GET /join/group/any": "stranger",
    "POST /join/group/any": "stranger",
    "GET /": "volunteer",
    "GET /config": "volunteer",
    "GET /theme.css": "volunteer",
    "GET /gradio_api/info": "volunteer",
    "GET /assets/any.js": "volunteer",
    "GET /static/any.css": "volunteer",
    "GET /svelte/any.js": "volunteer",
    "GET /picture/1/thumbnail": "volunteer",
    "GET /cats.csv": "volunteer",
    "GET /report.xlsx": "volunteer",
    "POST /gradio_api/run/page_cats": "volunteer",
    "POST /upload": "volunteer",
    "POST /api/identify": "volunteer",
    "POST /sign-out": "volunteer",
    "GET /plan-photo/any/any": "curator",
    "GET /export.zip": "admin",
    "GET /bench": "admin",
    "GET /bench/en/": "admin",
    "GET /bench/ko/config": "admin",
    "GET /bench/en/assets/any.js": "admin",
    "POST /bench/en/gradio_api/run/predict": "admin",
    "GET /bench/table.csv": "admin",
    "GET /bench/table.tex": "admin",
    "GET /bench/scores.csv": "admin",
    "GET /bench/paper.zip": "admin",
    "GET /bench/en/gradio_api/app_id": "admin",
    "GET /bench/model.zip": "admin",
    "GET /bench/embeddings.npz": "admin",
}
# Most handlers are called with no fields. These need some.
FIELDS = {
    "page_history": {"cat": 1},  # with no cat, it is the whole gallery's history, which is for curators
}


def above(role, table):
    return {name for name, lowest in table.items() if LADDER.index(lowest) > LADDER.index(role)}


def signed_in_as(role, gallery, url):
    """With both a browser's cookie and a program's token."""
    client = Client(url)
    if role != "stranger":
        client.join(gallery, role, Role(role))
        (member,) = [member for member in gallery.people.all() if member.name == role]
        client.headers["authorization"] = f"Bearer {gallery.people.issue_api_token(member.id, OPERATOR)}"
    return client


def test_the_table_has_every_handler_and_every_gradio_event(site):
    assert set(HANDLER_ROLES) == set(HANDLERS)
    assert set(HANDLER_ROLES) == {event.api_name for event in build_blocks(site, PageFiles(STATIC)).fns.values()}


@pytest.mark.parametrize("role", ["volunteer", "curator", "admin"])
def test_a_role_is_refused_by_exactly_the_handlers_above_it(gallery, url, role):
    enrol(gallery, "Tom", 1)
    client = signed_in_as(role, gallery, url)
    errors = {name: client.call(name, **FIELDS.get(name, {}))["error"] for name in HANDLER_ROLES}
    refused = {name for name, error in errors.items() if error == "Your role does not allow this."}
    assert refused == above(role, HANDLER_ROLES)


def test_a_stranger_is_refused_by_every_handler(url):
    client = Client(url)
    assert {client.post(f"/gradio_api/run/{name}", json={"data": [""]}).status_code for name in HANDLER_ROLES} == {401}


def test_the_table_has_every_rule_of_the_guard_and_every_route_of_our_own():
    assert {rule_for(line) for line in ROUTE_ROLES} == set(RULES)
    requests = [line.split() for line in ROUTE_ROLES]
    modules = (api, bench_downloads, downloads, report_workbook, routes, sign_in)
    for route in [route for module in modules for route in module.router.routes]:
        assert any(method in route.methods and route.path_regex.match(path) for method, path in requests), route


@pytest.mark.parametrize("role", LADDER)
def test_a_role_is_refused_by_exactly_the_routes_above_it(gallery, url, role):
    enrol(gallery, "Tom", 1)
    statuses = {}
    for line in ROUTE_ROLES:
        # A new client each time, because joining and signing out change who is calling.
        client = signed_in_as(role, gallery, url)
        method, path = line.format(link=gallery.people.invite("Newcomer", None, OPERATOR)).split()
        statuses[line] = client.request(method, path).status_code
    refused = {line: status for line, status in statuses.items() if status in (401, 403)}
    assert refused == dict.fromkeys(above(role, ROUTE_ROLES), 401 if role == "stranger" else 403)
