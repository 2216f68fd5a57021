"""Who can open an address. An invitation is only as good as the address in it."""

from enum import StrEnum
from ipaddress import ip_address
from urllib.parse import urlsplit


class Reach(StrEnum):
    THIS_COMPUTER = "this_computer"
    WIFI = "wifi"
    NOTEBOOK_OWNER = "notebook_owner"
    TEMPORARY = "temporary"
    PUBLIC = "public"


ENDINGS = {
    Reach.THIS_COMPUTER: (".localhost",),
    Reach.WIFI: (".local", ".lan", ".home", ".home.arpa", ".internal"),
    Reach.NOTEBOOK_OWNER: (".colab.dev", "colab.googleusercontent.com"),
    Reach.TEMPORARY: (".gradio.live", ".trycloudflare.com"),
}


def reach_of(address: str) -> Reach:
    """Goes by the name alone, since Nabi asks nobody outside whether they can open it."""
    name = (urlsplit(address).hostname or "").rstrip(".")
    try:
        number = ip_address(name)
    except ValueError:
        return _reach_of_name(name)
    if number.is_loopback or number.is_unspecified:
        return Reach.THIS_COMPUTER
    return Reach.PUBLIC if number.is_global else Reach.WIFI


def _reach_of_name(name: str) -> Reach:
    for reach, endings in ENDINGS.items():
        if f".{name}".endswith(endings):
            return reach
    return Reach.PUBLIC if "." in name else Reach.WIFI
