"""Files that are encrypted as they are written, and can be read from any position: AES in counter mode."""

import io
from pathlib import Path
from typing import IO, Any

from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes

KEY_BYTES = 32
BLOCK_BYTES = 16


def cipher_at(key: bytes, position: int) -> CipherContext:
    """Encrypts or decrypts the bytes from `position` on. A key serves one file only, so its counter starts at 0."""
    block, offset = divmod(position, BLOCK_BYTES)
    cipher = Cipher(algorithms.AES(key), modes.CTR(block.to_bytes(BLOCK_BYTES))).encryptor()
    cipher.update(bytes(offset))
    return cipher


def open_decrypted(path: Path, key: bytes) -> IO[bytes]:
    return io.BufferedReader(_Decrypting(io.FileIO(path), key))


class _Decrypting(io.RawIOBase):
    def __init__(self, file: io.FileIO, key: bytes) -> None:
        self._file = file
        self._key = key

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        cipher = cipher_at(self._key, self._file.tell())
        plain = cipher.update(self._file.read(len(buffer)))
        buffer[: len(plain)] = plain
        return len(plain)

    def close(self) -> None:
        self._file.close()
        super().close()
