"""Brings nabi.pot and every language's file up to date with the source: `python -m nabi.locales.updating`.

Babel's own extractors tell a plural or a context only by the function's name, and miss a text that is nested in
another's values. These two read the syntax tree, so that one short call serves everywhere.
"""

import ast
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from jinja2 import Environment, nodes

from nabi.locales import FOLDER

ROOT = FOLDER.parents[1]
# Their first argument is a text. A name counts after a dot too, as in `page.t` and `call.notice`.
TAKE_A_TEXT = {"t", "texts", "Text", "notice"}
TAKE_A_SENTENCE = {"NabiError", "TooLittleData", "Unconfirmed", "Term.of", "super().__init__"}
EXTRACT = (
    "--mapping-file",
    str(FOLDER / "babel.cfg"),
    "--add-location=file",
    "--sort-output",
    "--header-comment=# Nabi's texts. See docs/translating.md.",
)
# Dates would change with every run, and Babel's made-up addresses help nobody.
IDLE_HEADER = re.compile(r'^"(POT-Creation-Date|PO-Revision-Date|Generated-By|[\w-]+: .*(EMAIL@|LL@li)).*\n', re.M)
PROJECT = re.compile(r"Project-Id-Version:[^\\]*")  # with no version, which each release would change
# Babel takes the "% i" of "95% interval" for a placeholder, and gettext's tools would then demand it.
PERCENT_FLAG = re.compile(r"^#, python-format\n|, python-format\b", re.M)

Found = tuple[int, str, tuple[str, ...], list[str]]  # line, gettext function, its strings, comments


def texts_in_code(file: BinaryIO, *_: object, **__: object) -> Iterator[Found]:
    for node in ast.walk(ast.parse(file.read())):
        if isinstance(node, ast.Call) and node.args and _takes_text(node):
            if isinstance(node.args[0], ast.JoinedStr | ast.BinOp | ast.IfExp):
                raise _computed(file, node.lineno)
            context = next((_literal(word.value) for word in node.keywords if word.arg == "context"), "")
            yield from _found(node.lineno, context, *map(_literal, node.args[:2]))
        elif isinstance(node, ast.Dict):  # a sentence as runs.json keeps it, which a migration may write
            for key, value in zip(node.keys, node.values, strict=True):
                if _literal(key) == "sentence":
                    yield from _found(node.lineno, "", _literal(value))


def texts_in_template(file: BinaryIO, *_: object, **__: object) -> Iterator[Found]:
    for call in Environment().parse(file.read().decode()).find_all(nodes.Call):
        if isinstance(call.node, nodes.Name) and call.node.name in TAKE_A_TEXT:
            if isinstance(call.args[0], nodes.Concat | nodes.BinExpr | nodes.CondExpr | nodes.Filter):
                raise _computed(file, call.lineno)
            context = next((_literal(word.value) for word in call.kwargs if word.key == "context"), "")
            yield from _found(call.lineno, context, *map(_literal, call.args[:2]))


def _takes_text(call: ast.Call) -> bool:
    name = ast.unparse(call.func)
    return name in TAKE_A_SENTENCE or name.rpartition(".")[2] in TAKE_A_TEXT


def _literal(node: object) -> str:
    return node.value if isinstance(node, ast.Constant | nodes.Const) and isinstance(node.value, str) else ""


def _computed(file: BinaryIO, line: int) -> ValueError:
    return ValueError(f"{file.name}:{line}: a computed text cannot be translated; write each out, with placeholders.")


def _found(line: int, context: str, english: str, plural: str = "") -> Iterator[Found]:
    if english:
        function = ("n" if plural else "") + ("p" if context else "") + "gettext"
        yield line, function, tuple(filter(None, (context, english, plural))), []


def update(folder: Path = FOLDER) -> None:
    template = folder / "nabi.pot"
    _pybabel(template, "extract", *EXTRACT, ".")
    for path in sorted(folder.glob("*.po")):
        _pybabel(path, "update", "--input-file", str(template), "--locale", path.stem, "--ignore-obsolete")


def _pybabel(output: Path, *words: str) -> None:
    command = [sys.executable, "-m", "babel.messages.frontend", "--quiet", *words]
    subprocess.run([*command, "--width=120", "--output-file", str(output)], cwd=ROOT, check=True)
    text = PERCENT_FLAG.sub("", IDLE_HEADER.sub("", output.read_text("utf-8")))
    text = PROJECT.sub("Project-Id-Version: Nabi", text)
    output.write_text(text.rstrip() + "\n", "utf-8", newline="\n")


if __name__ == "__main__":
    update()
