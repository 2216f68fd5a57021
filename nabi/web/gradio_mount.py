"""Mounts a Gradio app with everything turned off that Nabi does not use."""

from collections.abc import Sequence
from pathlib import Path

import gradio as gr
from fastapi import FastAPI

from nabi.hosting import Host
from nabi.web.old_browsers import provide_for_old_browsers

ICONS = '<link rel="icon" href="/nabi/logo.svg"><link rel="apple-touch-icon" href="/nabi/icon-192.png">'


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
