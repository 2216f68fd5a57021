"""`pip install`, with PyTorch's small CPU build where that will do: `python -m nabi.installing INDEX PIP_WORDS...`.

The Makefile runs it in an empty environment, so it imports only the standard library.
"""

import re
import shutil
import subprocess
import sys
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

REQUIREMENTS = Path(__file__).resolve().parents[1] / "requirements.txt"
TORCH_REQUIREMENT = re.compile(r"^torch(?:vision)?[<>=]\S+", re.MULTILINE)
WAIT_SECONDS = 5


def install(cpu_index: str, wanted: list[str]) -> int:
    """Returns pip's exit status. An empty `cpu_index` asks for the ordinary build."""
    # On Windows and macOS the ordinary build is the small one.
    cpu_will_do = sys.platform == "linux" and not shutil.which("nvidia-smi")
    if not (cpu_index and cpu_will_do and _answers(cpu_index)):
        return _pip("install", *wanted)

    # That index has only old copies of PyTorch's own requirements, so the next step gets those.
    _pip("install", "--no-deps", "--index-url", cpu_index, *TORCH_REQUIREMENT.findall(REQUIREMENTS.read_text("utf-8")))
    status = _pip("install", *wanted)
    if status or _torchvision_imports():
        return status

    print("torchvision does not work with that build of PyTorch, so the ordinary one replaces it.", flush=True)
    _pip("uninstall", "--yes", "torch", "torchvision")
    return _pip("install", *wanted)


def _answers(index: str) -> bool:
    """Asked here, because pip would keep trying for minutes."""
    try:
        urlopen(f"{index.rstrip('/')}/torch/", timeout=WAIT_SECONDS).close()
    except (OSError, HTTPException):
        print("The index of PyTorch's CPU build does not answer, so the larger, ordinary build is used.", flush=True)
        return False
    return True


def _pip(*words: str) -> int:
    return subprocess.run([sys.executable, "-m", "pip", *words]).returncode


def _torchvision_imports() -> bool:
    return subprocess.run([sys.executable, "-c", "import torchvision"], capture_output=True).returncode == 0


if __name__ == "__main__":
    sys.exit(install(sys.argv[1], sys.argv[2:]))
