"""From `FILE.onnx:size=224:mean=0.5:std=0.5`, or a folder that `nabi export-model` wrote, to a pinned backbone.

The options have no commas, because the command lists backbones with commas between them.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from reid_core.errors import NabiError
from reid_core.networks.backbones import NO_LICENCE, Backbone, Pooling
from reid_core.networks.tuned import LEARNT_KEY

MODEL_FILE = "model.onnx"
FACTS_KEY = "nabi"  # in an exported model's metadata, which holds what its model.json does
OPTIONS = re.compile(r":(?=\w+=)")
FACTS = TypeAdapter(dict[str, Any])


def _three(value: Any) -> Any:
    """One number stands for red, green and blue."""
    numbers = re.split("[/,]", value) if isinstance(value, str) else value
    if not isinstance(numbers, list):
        numbers = [numbers]
    return numbers * 3 if len(numbers) == 1 else numbers


Positive = Annotated[float, Field(gt=0)]


class Description(BaseModel):
    """What a graph cannot say about itself."""

    model_config = ConfigDict(allow_inf_nan=False)

    size: int = Field(ge=8, le=2048)
    mean: Annotated[tuple[float, float, float], BeforeValidator(_three)]
    std: Annotated[tuple[Positive, Positive, Positive], BeforeValidator(_three)]
    licence: str = NO_LICENCE
    output: str | None = None


def names_onnx(choice: str) -> bool:
    return _file_of(choice).suffix.lower() == ".onnx"


def find_onnx(choice: str) -> Backbone:
    """Typed options come first, then FILE.json, then what the file itself says."""
    from reid_core.networks.onnx.embedders import as_embedder, image_input  # ONNX is slow to import, and seldom needed
    from reid_core.networks.onnx.files import read_model

    path = _file_of(choice).absolute()
    name = f"{path.parent.name}/{path.name}" if path.name == MODEL_FILE else path.name
    model, digest = read_model(path)
    options = dict(option.split("=", 1) for option in OPTIONS.split(choice)[1:])
    for option in options.keys() - Description.model_fields.keys():
        raise _badly_described(name, option)

    facts: dict[str, Any] = {}
    if side := image_input(model, name).sides[0]:
        facts["size"] = side
    texts: list[str | bytes] = [note.value for note in model.metadata_props if note.key == FACTS_KEY]
    beside = path.with_suffix(".json")
    if beside.is_file():
        texts.append(beside.read_bytes())
    try:
        for text in texts:
            facts |= FACTS.validate_json(text)
        if facts.get("sha256", digest) != digest:
            raise NabiError("{facts} describes another file than {name}.", facts=beside.name, name=name)
        said = Description.model_validate(facts | options)
    except ValidationError as error:
        wrong = dict.fromkeys(str(fault["loc"][0]) if fault["loc"] else beside.name for fault in error.errors())
        raise _badly_described(name, ", ".join(wrong)) from None
    output = as_embedder(model, name, said.size, said.output).output
    backbone = Backbone(
        name, "", digest, said.size, said.licence, Pooling.ONNX, said.mean, said.std, file=str(path), output=output
    )
    is_tuned = any(note.key == LEARNT_KEY for note in model.metadata_props)
    return replace(backbone, tuning="an exported model") if is_tuned else backbone


def _file_of(choice: str) -> Path:
    path = Path(OPTIONS.split(choice)[0])
    # A folder that timm saved may hold an ONNX copy too, but has no model.json.
    return path / MODEL_FILE if (path / MODEL_FILE).with_suffix(".json").is_file() else path


def _badly_described(name: str, options: str) -> NabiError:
    return NabiError(
        "Missing or wrong for {name}: {options}. Name it as in FILE.onnx:size=224:mean=0.485/0.456/0.406:std=0.25",
        name=name,
        options=options,
    )
