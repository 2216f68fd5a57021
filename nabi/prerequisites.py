"""Says what to do about a Python or SQLite that is too old. It has to run on those, so it keeps to old syntax."""

import platform
import sqlite3
import sys

OLDEST_PYTHON = (3, 11)
OLDEST_SQLITE = (3, 36)  # RETURNING came with 3.35, and `serialize` is built in since 3.36
GET_ANOTHER_PYTHON = (
    "Install Nabi with uv, which brings its own Python (see docs/installing.md), "
    "or name a newer one: `make run PYTHON=python3.12`."
)


def exit_if_too_old() -> None:
    for name, found, oldest in (
        ("Python", sys.version_info[:2], OLDEST_PYTHON),
        ("SQLite", sqlite3.sqlite_version_info[:2], OLDEST_SQLITE),
    ):
        if found < oldest:
            sys.exit(
                f"Nabi needs {name} {oldest[0]}.{oldest[1]} or newer, but {sys.executable} has {found[0]}.{found[1]}. "
                + GET_ANOTHER_PYTHON
            )


def exit_if_intel_mac() -> None:
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        sys.exit(
            "Nabi cannot be installed on an Intel Mac, because PyTorch is no longer built for it. Use another computer "
            "(see docs/hosting.md). If this Mac has Apple silicon, its Python is an Intel one: install an arm64 Python."
        )


if __name__ == "__main__":
    exit_if_intel_mac()
    exit_if_too_old()
