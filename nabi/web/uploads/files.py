"""Files on their way in. They still hold their GPS tags, so each is encrypted with a key that only its sender keeps."""

import hashlib
import os
import re
import secrets
import time
from collections.abc import AsyncIterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import IO

from starlette.concurrency import run_in_threadpool

from gallery.importing.files.entries import Opener
from gallery.store.roles import Permission, Person
from nabi.web.forms import Form, moment_in
from nabi.web.http.access import LARGEST_ARCHIVE, UPLOAD
from nabi.web.uploads.encryption import KEY_BYTES, cipher_at, open_decrypted
from reid_core.errors import NabiError

TOKEN = re.compile(f"[0-9a-f]{{{2 * KEY_BYTES}}}")
# In place of a token, the browser says why a file has none: "too-large:60", or "refused:" and the server's sentence.
TOO_LARGE = "too-large:"
REFUSED = "refused:"


@dataclass(frozen=True)
class SentFile:
    name: str
    open: Opener  # raises a NabiError if this file is not there to be read
    modified_at: datetime | None


@dataclass(frozen=True)
class Uploads:
    folder: Path

    @staticmethod
    def largest_bytes(person: Person) -> int:
        """Of one file. Whoever may import may upload a whole archive."""
        return LARGEST_ARCHIVE if person.may(Permission.MANAGE_DATA) else UPLOAD.largest_body_bytes

    async def store(self, chunks: AsyncIterable[bytes]) -> str:
        """Returns the token, which is the file's key. The file is named by the key's hash."""
        key = secrets.token_bytes(KEY_BYTES)
        path = self._path(key)
        cipher = cipher_at(key, 0)
        self.folder.mkdir(exist_ok=True)
        try:
            with path.open("xb") as file:
                async for chunk in chunks:
                    await run_in_threadpool(file.write, cipher.update(chunk))
        except BaseException:  # also when the server stops, and cancels the request
            path.unlink(missing_ok=True)
            raise
        return key.hex()

    def received(self, form: Form) -> list[SentFile]:
        """One for each `file` field, in order."""
        names = chain(form.get("file_name", []), repeat(""))
        times = chain(form.get("file_time", []), repeat(""))
        return [
            SentFile(name, partial(self._open, token), moment_in(milliseconds))
            for token, name, milliseconds in zip(form.get("file", []), names, times, strict=False)
        ]

    def discard(self, form: Form) -> None:
        for path in self._paths(form.get("file", [])).values():
            path.unlink(missing_ok=True)

    def lost(self, tokens: list[str]) -> list[str]:
        """Those whose file was here, and is no longer."""
        return [token for token, path in self._paths(tokens).items() if not path.exists()]

    def renew(self, tokens: list[str]) -> None:
        """To `sweep`, they have only just arrived."""
        for path in self._paths(tokens).values():
            with suppress(FileNotFoundError):
                os.utime(path)

    def sweep(self, older_than_seconds: float) -> None:
        """Delete uploads that no call ever came for."""
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):  # it was discarded meanwhile
                if path.is_file() and time.time() - path.stat().st_mtime >= older_than_seconds:
                    path.unlink()

    def _paths(self, tokens: list[str]) -> dict[str, Path]:
        return {token: self._path(bytes.fromhex(token)) for token in tokens if TOKEN.fullmatch(token)}

    def _path(self, key: bytes) -> Path:
        return self.folder / hashlib.sha256(key).hexdigest()

    def _open(self, token: str) -> IO[bytes]:
        if token.startswith(TOO_LARGE):
            raise NabiError("The file is larger than {limit} MB.", limit=token.removeprefix(TOO_LARGE))
        if token.startswith(REFUSED):
            raise NabiError("The upload was refused. {reason}", reason=token.removeprefix(REFUSED))
        if TOKEN.fullmatch(token):
            key = bytes.fromhex(token)
            with suppress(FileNotFoundError):
                return open_decrypted(self._path(key), key)
        raise NabiError("The upload did not arrive; send it again.")
