import ast
import re
import subprocess
import sys
from importlib.metadata import packages_distributions

import pytest

from benchmarks.driving import ROOT
from nabi.hosting import PACKAGES

OLD_PYTHON = "sys.version_info = (3, 9, 6)"
OLD_SQLITE = "sqlite3.sqlite_version_info = (3, 34, 1)"
INTEL_MAC = "sys.platform = 'darwin'; platform.machine = lambda: 'x86_64'"
MAKE = "runpy.run_path('nabi/prerequisites.py', run_name='__main__')"
APP = "runpy.run_path('app.py', run_name='__main__')"
COMMAND = "from nabi.cli import main"


def complaint(computer, start):
    """With -S no library can be imported, as on a computer where nothing is installed yet."""
    program = f"import platform, runpy, sqlite3, sys; {computer}; {start}"
    done = subprocess.run([sys.executable, "-S", "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    return line


@pytest.mark.parametrize("start", [MAKE, APP, COMMAND], ids=["make", "app", "command"])
@pytest.mark.parametrize(("computer", "needed"), [(OLD_PYTHON, "Python 3.11"), (OLD_SQLITE, "SQLite 3.36")])
def test_an_old_python_or_sqlite_gets_one_line_that_says_what_to_do(computer, needed, start):
    line = complaint(computer, start)
    assert line.startswith(f"Nabi needs {needed} or newer")
    assert "docs/installing.md" in line


def test_an_intel_mac_is_told_before_anything_is_installed():
    assert "Intel Mac" in complaint(INTEL_MAC, MAKE)


def normalised(name):
    return name.lower().replace("_", "-")


def imported_libraries():
    modules = set()
    for package in PACKAGES:
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    modules.update(alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    modules.add(node.module)
    return {module.split(".")[0] for module in modules} - sys.stdlib_module_names - set(PACKAGES)


def test_every_library_that_the_source_imports_is_required():
    required = set(re.findall(r"^[\w-]+", (ROOT / "requirements.txt").read_text(), re.MULTILINE))
    providers = packages_distributions()
    undeclared = {name for name in imported_libraries() if required.isdisjoint(map(normalised, providers[name]))}
    assert undeclared == set()
