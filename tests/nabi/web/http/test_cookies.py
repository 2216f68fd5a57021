import pytest
from starlette.requests import Request

from nabi.hosting import Host
from nabi.web.http.cookies import cookie_header
from nabi.web.site import Site

BEHIND_HTTPS = Host(url="https://cats.example")


@pytest.mark.parametrize(
    ("host", "headers", "attributes"),
    [
        (Host(), {}, {"SameSite=lax"}),
        (Host(), {"x-forwarded-proto": "https"}, {"SameSite=lax", "Secure"}),
        (BEHIND_HTTPS, {}, {"SameSite=lax", "Secure"}),
        (BEHIND_HTTPS, {"origin": "http://127.0.0.1"}, {"SameSite=lax"}),
        (Host(framed=True), {}, {"SameSite=none", "Secure", "Partitioned"}),
    ],
)
def test_the_cookie_is_secure_over_https_and_partitioned_in_a_frame(gallery, host, headers, attributes):
    site = Site(gallery, host)
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    request = Request({"type": "http", "scheme": "http", "server": ("127.0.0.1", 80), "path": "/", "headers": raw})
    always = {f"{site.cookie_name}=token", "HttpOnly", "Max-Age=34560000", "Path=/"}
    assert set(cookie_header(site, request, "token").split("; ")) == always | attributes
