"""The cookie that keeps a browser signed in."""

from http.cookies import SimpleCookie

from starlette.requests import Request

from nabi.web.site import Site

SECONDS = 400 * 86400  # the most that browsers allow; opening the app renews it


def cookie_header(site: Site, request: Request, token: str) -> str:
    https = request.headers.get("x-forwarded-proto", request.url.scheme).startswith("https")
    # A proxy may not say so; then an https NABI_URL does, unless the browser shows that it came by plain HTTP.
    https |= (site.host.url or "").startswith("https") and not request.headers.get("origin", "").startswith("http:")
    cookie = SimpleCookie({site.cookie: token})[site.cookie]
    cookie.update({"max-age": str(SECONDS), "path": "/", "samesite": "none" if site.host.framed else "lax"})
    flags = ["HttpOnly", *["Secure"] * (https or site.host.framed), *["Partitioned"] * site.host.framed]
    return "; ".join([cookie.OutputString(), *flags])
