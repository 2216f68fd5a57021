"""The requests that the guard lets through: who may make each, and how large it may be."""

import re
from dataclasses import dataclass

from gallery.store.roles import Permission
from nabi.locales import LANGUAGE_TAG
from reid_core.clips.limits import MAX_CLIP_BYTES

MEGABYTE = 2**20
LARGEST_ARCHIVE = 8192 * MEGABYTE
ANYONE = None


@dataclass(frozen=True)
class Rule:
    pattern: str  # of the request line, as in "GET /healthz"
    permission: Permission | None
    largest_body_bytes: int = 0

    def matches(self, line: str) -> bool:
        return re.fullmatch(self.pattern, line) is not None


# Each handler then checks its own permission.
HANDLER_CALL = Rule(r"POST /gradio_api/run/\w+", Permission.IDENTIFY, 8 * MEGABYTE)
UPLOAD = Rule(r"POST /upload", Permission.IDENTIFY, MAX_CLIP_BYTES)
GRADIO_FILES = r"(|config|theme\.css|gradio_api/info|(assets|static|svelte)/[\w./-]+)"
BENCH = f"/bench/{LANGUAGE_TAG}"
BENCH_EVENT = Rule(rf"POST {BENCH}/gradio_api/run/predict", Permission.TRAIN, 8 * MEGABYTE)
RULES = (
    Rule(r"GET /(healthz|manifest\.json|nabi/[\w./-]+)", ANYONE),
    Rule(r"(GET|POST) /join/.*", ANYONE, MEGABYTE),
    Rule(rf"GET /{GRADIO_FILES}", Permission.IDENTIFY),
    Rule(r"GET /plan-photo/\w+/\w+", Permission.CURATE),
    Rule(r"GET /(picture/\d{1,12}/\w+|cats\.csv|report\.xlsx)", Permission.IDENTIFY),
    Rule(r"POST /sign-out", Permission.IDENTIFY, MEGABYTE),
    HANDLER_CALL,
    UPLOAD,
    Rule(r"POST /api/identify", Permission.IDENTIFY, MAX_CLIP_BYTES),
    Rule(r"GET /export\.zip", Permission.MANAGE_DATA),
    Rule(rf"GET (/bench/?|{BENCH}/{GRADIO_FILES})", Permission.TRAIN),
    Rule(r"GET /bench/(table\.csv|table\.tex|scores\.csv|paper\.zip|model\.zip|embeddings\.npz)", Permission.TRAIN),
    Rule(rf"GET {BENCH}/gradio_api/app_id", Permission.TRAIN),  # Gradio asks for it until the network is back
    BENCH_EVENT,
)


def rule_for(line: str) -> Rule | None:
    """None for a request that nobody may make."""
    if "/../" in line:
        return None
    return next((rule for rule in RULES if rule.matches(line)), None)
