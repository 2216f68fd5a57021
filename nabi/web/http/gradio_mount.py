"""Mounts a Gradio app with everything turned off that Nabi does not use.

Its front end is made to run on Safari 15.4, and older browsers are told why it does not, in place of a blank page.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

import gradio as gr
from fastapi import FastAPI, Request
from gradio import routes
from jinja2 import ChoiceLoader, DictLoader, FileSystemLoader
from starlette.responses import Response
from starlette.routing import Mount

from nabi.hosting import Host
from nabi.locales import languages
from nabi.texts import ENGLISH, Texts
from nabi.web.rendering import render

ICONS = '<link rel="icon" href="/nabi/logo.svg"><link rel="apple-touch-icon" href="/nabi/icon-192.png">'

GRADIO_PAGE = "frontend/index.html"
OPENING = "{{ request.app.state.opening(request) | safe }}"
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
    opening: Callable[[Request], str] = lambda _: "",
) -> FastAPI:
    """The Blocks takes every path that `app` has not taken. Browsers reach `app` under `public_path`.

    `opening` gives markup that shows while Gradio's own scripts still load.
    """
    _add_to_gradios_page()
    provide_for_old_browsers(app)
    gr.mount_gradio_app(
        app,
        blocks,
        "",
        theme=theme,
        css_paths=styles,
        head=ICONS,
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
    gradio_app = cast(FastAPI, cast(Mount, app.routes[-1]).app)
    gradio_app.state.opening = opening
    return app


def provide_for_old_browsers(app: FastAPI) -> None:
    """Call this before Gradio is mounted, so that these routes come first."""
    for path in Path(routes.BUILD_PATH_LIB).glob("src-*.js"):
        script = path.read_bytes()
        if LOOKING_BEHIND in script:
            app.add_api_route(f"/assets/{path.name}", _serving(script.replace(LOOKING_BEHIND, AT_WORD_START)))


def _serving(script: bytes) -> Callable[[], Response]:
    return lambda: Response(script, media_type="text/javascript")


def _add_to_gradios_page() -> None:
    """These go into its template, because `head=` is put in place by the very scripts that are slow, or fail."""
    page = Path(routes.STATIC_TEMPLATE_LIB, GRADIO_PAGE).read_text("utf-8")
    notice = render(ENGLISH, "door/too_old", languages=[Texts(language) for language in languages()])
    page = page.replace("<gradio-app", f"{OPENING}<gradio-app").replace("</body>", f"{notice}</body>")
    routes.templates.env.loader = ChoiceLoader(
        [DictLoader({GRADIO_PAGE: page}), FileSystemLoader(routes.STATIC_TEMPLATE_LIB)]
    )
