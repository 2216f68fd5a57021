"""What Nabi needs to know of the machine that it runs on."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gallery.store.files import content_or_nothing, write_whole
from nabi.reach import Reach, reach_of
from reid_core.errors import NabiError

PORT = 7860
THIS_MACHINE = "127.0.0.1"
EVERY_INTERFACE = "0.0.0.0"
# How a link names an interface, where that differs from how it is listened on.
NAMES_IN_LINKS = {EVERY_INTERFACE: THIS_MACHINE, "::": "[::1]", "::1": "[::1]"}
ADDRESS_FILE = "address.txt"
SHARED_ADDRESS_FILE = "shared_address.txt"  # there only while a tunnel is open
SCHEMES = ("http://", "https://")
SPACE_FILES = ("app.py", "requirements.txt", "pyproject.toml", "Dockerfile", "LICENSE")
PACKAGES = ("reid_core", "gallery", "trainer", "nabi")
SPACE_CARD = f"""---
title: Nabi
emoji: 🐈
sdk: docker
app_port: {PORT}
license: mit
---

Nabi tells street-cat volunteers which cat is in their photo. Sign-in is by invitation.
"""


@dataclass(frozen=True)
class Host:
    interface: str = THIS_MACHINE
    port: int = PORT
    url: str | None = None  # the address in links, where it is not the one that a request came to
    shared: str | None = None  # the tunnel's address, which works beside the local one
    backup: Path | None = None
    allow_lost: bool = False  # restore a snapshot that lacks some photos
    admin_secret: str | None = None
    wiped: bool = False  # the disk is wiped on restart
    demo: bool = False
    framed: bool = False  # shown inside another site's page, as in Colab

    @classmethod
    def from_environment(cls, environment: Mapping[str, str], interface: str | None = None, port: int = PORT) -> "Host":
        on_space = bool(environment.get("SPACE_ID"))
        default_interface = EVERY_INTERFACE if on_space else THIS_MACHINE
        return cls(
            interface=interface or environment.get("NABI_HOST") or default_interface,
            port=port,
            url=_public_url(environment),
            backup=Path(environment["NABI_BACKUP"]) if environment.get("NABI_BACKUP") else None,
            admin_secret=environment.get("NABI_ADMIN_TOKEN") or None,
            allow_lost=environment.get("NABI_ALLOW_LOST") == "1",
            wiped=on_space,
            demo=environment.get("NABI_DEMO", "").lower() in ("1", "true", "yes"),
            framed=environment.get("NABI_FRAMED") == "1",
        )

    def refuse_if_unsafe(self) -> None:
        if self.wiped and not self.backup and not self.demo:
            raise NabiError(
                "This Space's disk is wiped on restart, so Nabi takes no data; set NABI_BACKUP to a mounted bucket, "
                "or NABI_DEMO=1 for a throwaway demo."
            )
        if self.wiped and not self.admin_secret:
            raise NabiError("On a Space, the first admin signs in with the secret NABI_ADMIN_TOKEN; set it.")

    @property
    def address(self) -> str:
        name = NAMES_IN_LINKS.get(self.interface, self.interface)
        return f"http://{name}:{self.port}"

    def address_in_links(self, seen_at: str | None = None) -> str:
        return self.shared or self.url or seen_at or self.address

    def link(self, token: str, address: str | None = None) -> str:
        return f"{self.address_in_links(address)}/join/{token}"

    def reach(self, seen_at: str | None = None) -> Reach:
        """Who can open the links."""
        return Reach.TEMPORARY if self.shared else reach_of(self.address_in_links(seen_at))

    @staticmethod
    def last_address(data: Path, file: str = ADDRESS_FILE) -> str | None:
        """Where this gallery was last served, so that `nabi invite` names the right port."""
        line = content_or_nothing(data / file).decode(errors="replace")
        is_whole = line.startswith(SCHEMES) and line.endswith("\n")  # the next start writes a cut one again
        return line.strip() if is_whole else None

    def note_address(self, data: Path) -> None:
        write_whole(data / ADDRESS_FILE, f"{self.url or self.address}\n".encode(), sync=False)
        if self.shared:
            write_whole(data / SHARED_ADDRESS_FILE, f"{self.shared}\n".encode(), sync=False)
        else:
            (data / SHARED_ADDRESS_FILE).unlink(missing_ok=True)  # a server that was killed leaves it behind


def _public_url(environment: Mapping[str, str]) -> str | None:
    if url := environment.get("NABI_URL"):
        if not url.startswith(SCHEMES):
            raise NabiError("NABI_URL must start with https:// or http://.")
        return url.rstrip("/")
    space_host = environment.get("SPACE_HOST", "").split(",")[0]  # a Space with its own domain lists several
    return f"https://{space_host}".rstrip("/") if space_host else None


def prepare_space(folder: Path) -> None:
    """Copies by name, so that no data folder or secret in the checkout can travel along."""
    checkout = Path(__file__).resolve().parents[1]
    if not (checkout / "Dockerfile").exists():
        raise NabiError("`nabi space` works in a clone of Nabi, after `make install`.")
    if folder.exists() and any(folder.iterdir()):
        raise NabiError("{folder} is not empty.", folder=folder)
    for package in PACKAGES:
        shutil.copytree(checkout / package, folder / package, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in SPACE_FILES:
        shutil.copyfile(checkout / name, folder / name)
    (folder / "README.md").write_text(SPACE_CARD, "utf-8")
