"""The cookie that keeps a browser signed in."""

from datetime import timedelta

from starlette.requests import Request
from starlette.responses import Response

from nabi.hosting import Host
from nabi.web.site import Site

LIFETIME = timedelta(days=400)  # the most that browsers allow; opening the app renews it


def browser_token(site: Site, request: Request) -> str:
    """Empty if the browser has none."""
    return request.cookies.get(site.cookie_name, "")


def cookie_header(site: Site, request: Request, token: str) -> str:
    """The value of a Set-Cookie header."""
    framed = site.host.framed
    response = Response()
    response.set_cookie(
        site.cookie_name,
        token,
        max_age=int(LIFETIME.total_seconds()),
        secure=framed or _came_by_https(request, site.host),
        httponly=True,
        samesite="none" if framed else "lax",
    )
    header = response.headers["set-cookie"]
    # Starlette's `partitioned=True` raises an error before Python 3.14.
    return f"{header}; Partitioned" if framed else header


def _came_by_https(request: Request, host: Host) -> bool:
    if request.headers.get("x-forwarded-proto", request.url.scheme).startswith("https"):
        return True
    if host.shared == f"https://{request.url.netloc}":
        return True
    if request.headers.get("origin", "").startswith("http:"):
        return False
    # Some proxies do not pass the scheme on, so go by NABI_URL.
    return host.url is not None and host.url.startswith("https")
