import shutil
import subprocess

import pytest

from benchmarks.driving import free_port, wait_for
from gallery.store.roles import OPERATOR, Role
from nabi.hosting import Host
from nabi.web.site import Site
from tests.support.bench import open_bench
from tests.support.drawn import photo
from tests.support.pages import go, identify, name_new, press, sees, shows_its_pictures
from tests.support.servers import serving

pytestmark = pytest.mark.slow

CONFIG = """daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}
http {{ access_log off; client_max_body_size 0; client_body_temp_path {folder}/body; proxy_temp_path {folder}/proxy;
  server {{ listen 127.0.0.1:{port} ssl; ssl_certificate {folder}/cert; ssl_certificate_key {folder}/key;
    location / {{ proxy_pass {url}; {headers} }} }} }}"""
FORWARDING = "proxy_set_header Host $http_host; proxy_set_header X-Forwarded-Proto https;"


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
@pytest.mark.parametrize("headers", [FORWARDING, ""], ids=["forwarded headers", "NABI_URL alone"])
def test_links_cookies_and_origin_checks_work_behind_an_https_proxy(gallery, open_link, tmp_path, headers):
    port = free_port()
    public = f"https://localhost:{port}"
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    with serving(Site(gallery, Host(url=None if headers else public))) as url:
        (tmp_path / "conf").write_text(CONFIG.format(folder=tmp_path, port=port, url=url, headers=headers))
        proxy = subprocess.Popen(["nginx", "-c", tmp_path / "conf"])
        try:
            wait_for((tmp_path / "pid").exists)
            link = f"{public}/join/{gallery.people.invite('Mina', Role.ADMIN, OPERATOR)}"
            page = open_link(link, ignore_https_errors=True)
            (cookie,) = page.context.cookies()
            assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")
            identify(page, photo(1))
            shows_its_pictures(page)
            name_new(page, "Tom")
            go(page, "mine")
            press(page, "Link for my second device")
            assert page.locator("#secret input").input_value().startswith(f"{public}/join/")
            open_bench(page, "Models")
            press(page, "Save")
            sees(page, "No setting was changed.")
            assert page.url == f"{public}/bench/en/"
            foreign = page.request.post(f"{public}/sign-out", headers={"origin": "https://other.example"})
            assert foreign.status == 403
        finally:
            proxy.terminate()
            proxy.wait()
