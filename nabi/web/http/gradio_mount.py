"""Mounts a Gradio app with everything turned off that Nabi does not use.

Its front end is made to run on Safari 15.4, and older browsers are told why it does not, in place of a blank page.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import gradio as gr
from fastapi import FastAPI
from gradio import routes
from jinja2 import ChoiceLoader, DictLoader, FileSystemLoader
from starlette.responses import Response

from nabi.hosting import Host
from nabi.locales import languages
from nabi.texts import ENGLISH, Texts
from nabi.web.rendering import render

ICONS = '<link rel="icon" href="/nabi/logo.svg"><link rel="apple-touch-icon" href="/nabi/icon-192.png">'

GRADIO_PAGE = "frontend/index.html"
# One regular expression in Gradio looks behind, which stops Safari before 16.4. The second form means the same.
LOOKING_BEHIND = rb"(?<!\w)_"
AT_WORD_START = rb"\b_"


def mount_blocks(
    app: FastAPI,
    blocks: gr.Blocks,
    host: Host,
    public_path: str,
    theme: gr.Theme,
    styles: Sequence[Path] = (),
    head: str = "",
) -> FastAPI:
    """The Blocks takes every path that `app` has not taken. Browsers reach `app` under `public_path`."""
    provide_for_old_browsers(app)
    return gr.mount_gradio_app(
        app,
        blocks,
        "",
        theme=theme,
        css_paths=styles,
        head=ICONS + head,
        root_path=(host.url or "") + public_path or None,
        footer_links=[],
        show_error=False,
        ssr_mode=False,
        run_history=False,
        enable_monitoring=False,
        mcp_server=False,
        pwa=False,
        trusted_origins=[address for address in (host.url, host.shared) if address] or None,
    )


def provide_for_old_browsers(app: FastAPI) -> None:
    """Call this before Gradio is mounted, so that these routes come first."""
    _add_notice_to_page()
    for path in Path(routes.BUILD_PATH_LIB).glob("src-*.js"):
        script = path.read_bytes()
        if LOOKING_BEHIND in script:
            app.add_api_route(f"/assets/{path.name}", _serving(script.replace(LOOKING_BEHIND, AT_WORD_START)))


def _serving(script: bytes) -> Callable[[], Response]:
    return lambda: Response(script, media_type="text/javascript")


def _add_notice_to_page() -> None:
    """It goes into Gradio's own template, because `head=` is put in place by the very scripts that fail."""
    page = Path(routes.STATIC_TEMPLATE_LIB, GRADIO_PAGE).read_text("utf-8")
    notice = render(ENGLISH, "door/too_old", languages=[Texts(language) for language in languages()])
    with_notice = DictLoader({GRADIO_PAGE: page.replace("</body>", f"{notice}</body>")})
    routes.templates.env.loader = ChoiceLoader([with_notice, FileSystemLoader(routes.STATIC_TEMPLATE_LIB)])
