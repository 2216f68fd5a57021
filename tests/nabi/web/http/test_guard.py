import pytest

from benchmarks.driving import Client
from gallery.store.roles import OPERATOR, Role
from nabi.web.assembly import build_app
from tests.support.clips import clip
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol
from tests.support.servers import every_route


@pytest.fixture
def volunteer(gallery, url):
    return Client(url).join(gallery, "Mina", Role.VOLUNTEER)


def test_without_sign_in_no_route_works(gallery, site, url):
    enrol(gallery, "Tom", 1)
    routes = {
        *every_route(build_app(site).routes),
        ("GET", "/picture/1/thumbnail"),
        ("POST", "/gradio_api/run/page_cats"),
    }
    assert len(routes) > 60
    stranger = Client(url)
    answered = {path for method, path in routes if stranger.request(method, path).status_code != 401}
    assert answered == {"/healthz", "/manifest.json", "/join/", "/join/1", "/join/group/1"}


@pytest.mark.parametrize("path", ["file=/etc/passwd", "proxy=x", "queue/data", "stream/1", "../monitoring"])
def test_gradios_other_routes_are_closed_even_to_members(volunteer, path):
    assert volunteer.get(f"/gradio_api/{path}").status_code == 404


def test_a_call_carries_one_text_and_nothing_else(volunteer):
    dressed = {"data": [{"path": "README.md", "meta": {"_type": "gradio.FileData"}}]}
    assert volunteer.post("/gradio_api/run/page_cats", json=dressed).status_code == 400


@pytest.mark.parametrize("header", [{"origin": "https://other.example"}, {"sec-fetch-site": "same-site"}])
def test_a_write_from_another_site_is_refused(volunteer, header):
    assert volunteer.post("/sign-out", headers=header).status_code == 403
    assert volunteer.post("/sign-out").status_code == 303
    assert volunteer.get("/").status_code == 401


def test_looking_at_a_link_does_not_spend_it(gallery, url):
    link = f"/join/{gallery.people.invite('<i>Mina</i>', None, OPERATOR)}"
    assert all("&lt;i&gt;Mina" in Client(url).get(link).text for _ in range(5))
    assert [Client(url).post(link).status_code for _ in range(4)] == [303, 303, 303, 403]


@pytest.mark.parametrize("trailer", ["/", ".", ").", "%E2%80%9D", "입니다", "/?from=chat"])
def test_a_link_works_with_what_a_message_put_after_it(gallery, url, trailer):
    link, browser = f"/join/{gallery.people.invite('Mina', None, OPERATOR)}{trailer}", Client(url)
    assert "Sign in as Mina" in browser.get(link).text
    browser.post(link)
    assert browser.get("/").status_code == 200


@pytest.mark.parametrize("path", ["/cats", "/join", "/nabi/none.js", "/export.zip", "/picture/9/large", "/join/x/y"])
def test_a_browser_gets_a_page_at_any_address_that_is_refused(volunteer, url, path):
    for browser in (volunteer, Client(url)):
        response = browser.get(path, headers={"accept": "text/html,*/*"}, follow_redirects=True)
        assert response.headers["content-type"].startswith("text/html")


def test_a_handler_that_does_not_exist_is_not_found(volunteer):
    assert volunteer.post("/gradio_api/run/page_nonsense", json={"data": [""]}).status_code == 404


def test_revoking_ends_open_tabs_pictures_and_tokens_at_once(gallery, volunteer, url):
    enrol(gallery, "Tom", 1)
    (member,) = gallery.people.all()
    camera = Client(url, headers={"authorization": f"Bearer {gallery.people.issue_api_token(member.id, OPERATOR)}"})
    picture = volunteer.get("/picture/1/thumbnail")
    assert (picture.headers["content-type"], picture.headers["cache-control"]) == ("image/jpeg", "private, no-cache")
    gallery.people.revoke(member.id, OPERATOR)
    again = volunteer.get("/picture/1/thumbnail", headers={"if-none-match": picture.headers["etag"]})
    assert {again.status_code, volunteer.get("/").status_code, camera.post("/api/identify").status_code} == {401}


def test_an_upload_is_deleted_once_read_and_its_name_is_kept_nowhere(gallery, volunteer):
    reply = volunteer.upload("upload", {"my-alley.jpg": photo(1), "bad.jpg": b"x"})
    assert reply["error"].startswith("bad.jpg: The file is not")
    files = [path for path in gallery.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if "uploads" in path.parts or b"my-alley" in path.read_bytes()]


def test_a_handler_reads_no_file_but_an_upload(gallery, volunteer, tmp_path):
    (tmp_path / "private.jpg").write_bytes(photo(1))
    for path in (tmp_path / "private.jpg", gallery.folder / "uploads/../../private.jpg"):
        assert "did not arrive" in volunteer.call("upload", file=path)["error"]
    assert (tmp_path / "private.jpg").exists()


def test_an_oversized_upload_is_refused_by_its_stated_length(volunteer):
    response = volunteer.post("/upload", content=bytes(301 * 2**20))
    assert (response.status_code, response.json()) == (413, {"error": "The file is larger than 300 MB."})


@pytest.mark.parametrize("keep", ["true", "false"])
def test_a_cameras_clip_gets_an_answer_for_each_cat_and_a_cut_one_is_named(gallery, person, url, keep):
    enrol(gallery, "Tom", 10)
    enrol(gallery, "Bo", 20)
    token = gallery.people.issue_api_token(person("Feeder").id, OPERATOR)
    camera = Client(url, headers={"authorization": f"Bearer {token}"})

    def send(*clips):
        return camera.post("/api/identify", files=[("photo", ("a.mp4", one)) for one in clips], data={"keep": keep})

    answer = send(clip(10, 20)).json()
    assert [one["candidates"][0]["name"] for one in (answer, *answer["other_cats"])] == ["Tom", "Bo"]
    assert gallery.sightings.count_pending() == 2 * len(answer["sightings"]) == (6 if keep == "true" else 0)
    assert send(clip(10)[:900]).json() == {"error": "a.mp4: The clip is damaged or cut off."}
    assert send(*[b""] * 6).json() == {"error": "Send at most 5 clips at once."}


def test_a_camera_identifies_with_a_token_and_leaves_the_photo_for_review(gallery, person, url):
    enrol(gallery, "Tom", 1)
    token = gallery.people.issue_api_token(person("Feeder").id, OPERATOR)
    camera, before = Client(url, headers={"authorization": f"Bearer {token}"}), contents(gallery)
    files = [("photo", photo(1, shot=shot)) for shot in (5, 6)]
    assert camera.post("/api/identify", files=files, data={"keep": "false"}).json()["verdict"] == "match"
    assert camera.post("/api/identify", files=[*files, ("photo", b"x")]).status_code == 400
    assert camera.post("/api/identify").json() == {"error": "The field photo is missing or wrong."}
    assert contents(gallery) == before
    answer = camera.post("/api/identify", files=files, data={"colony": "Park"}).json()
    assert answer["candidates"][0]["name"] == "Tom"
    assert answer["candidates"][0]["probability"] > 0.9
    assert answer["candidates"][0]["probability"] + answer["new_probability"] == pytest.approx(1, abs=0.001)
    assert [group.ids for group in gallery.inbox.page().groups] == [answer["sightings"]]
    assert camera.get("/picture/1/thumbnail").status_code == 401


@pytest.mark.parametrize("text", ["2024-06-15T11:13:20Z", "2024-06-15 20:13:20", "1718450000.25"])
def test_a_camera_says_when_its_photo_was_taken(gallery, person, url, text):
    gallery.change_settings(time_zone="Asia/Seoul")
    token = gallery.people.issue_api_token(person("Feeder").id, OPERATOR)
    camera = Client(url, headers={"authorization": f"Bearer {token}"})

    def status(taken_at):
        files = [("photo", ("20200101_000001.jpg", photo(1)))]
        return camera.post("/api/identify", files=files, data={"taken_at": taken_at}).status_code

    assert [status(one) for one in ("soon", "2999-01-01", "03/04/2024", text)] == [400, 400, 400, 200]
    assert [one.seen_at for one in gallery.sightings.all()] == ["2024-06-15T20:13:20"]
