"""The files of one import, and what was decided about them, which is encrypted with a key made from their tokens."""

import hashlib
import json
from base64 import urlsafe_b64encode
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from gallery.importing.choices import Choices
from gallery.store.files import content_or_nothing, sha256, write_whole
from gallery.store.roles import Person
from nabi.web.forms import Form
from nabi.web.uploads.files import Uploads
from reid_core.errors import NabiError

ID_DIGITS = 32


def is_kept(uploads: Uploads, set_id: str) -> bool:
    """False once the files are imported, cancelled or swept away."""
    return len(set_id) == ID_DIGITS and set_id.isalnum() and _decisions_file(uploads, set_id).exists()


def _decisions_file(uploads: Uploads, set_id: str) -> Path:
    return uploads.folder / f"plan-{set_id}"


class UploadSet:
    def __init__(self, uploads: Uploads, form: Form, owner: Person) -> None:
        self._uploads = uploads
        self._tokens = form.get("file", [])
        self.openers = [(sent.name, sent.open) for sent in uploads.received(form)]
        key = hashlib.sha256(json.dumps([owner.id, self._tokens, form.get("file_name")]).encode()).digest()
        self._cipher = Fernet(urlsafe_b64encode(key))
        self.id = sha256(key)[:ID_DIGITS]  # the same whenever these files are handed over
        self._path = _decisions_file(uploads, self.id)

    @property
    def is_kept(self) -> bool:
        return self._path.exists()

    def lost(self) -> list[str]:
        return self._uploads.lost(self._tokens)

    def choices(self) -> Choices | None:
        with suppress(InvalidToken, NabiError):  # the second for choices that another release wrote
            return Choices.of(json.loads(self._cipher.decrypt(content_or_nothing(self._path))))
        return None

    def keep(self, choices: Choices) -> None:
        """Files that somebody is deciding about are not abandoned, so their time starts again."""
        write_whole(self._path, self._cipher.encrypt(json.dumps(asdict(choices)).encode()))
        self._uploads.renew(self._tokens)

    def discard(self) -> None:
        self._uploads.discard({"file": self._tokens})
        self._path.unlink(missing_ok=True)
