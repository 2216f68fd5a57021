"""Reading ONNX files, which may be anybody's."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data

from reid_core.errors import NabiError


def read_model(path: Path) -> tuple[onnx.ModelProto, str]:
    """The model with all of its weights, and the SHA-256 of the file and of any weights that lie beside it."""
    if not path.is_file():
        raise NabiError("There is no file {path}.", path=path)
    data = path.read_bytes()
    digest = hashlib.sha256(data)
    with refusing_faults(path.name):
        model = onnx.load_from_string(data)
        for tensor in parts_of(model):
            if isinstance(tensor, onnx.TensorProto) and uses_external_data(tensor):
                load_external_data_for_tensor(tensor, str(path.parent))
                tensor.ClearField("data_location")
                tensor.ClearField("external_data")
                digest.update(tensor.raw_data)
        if not model.graph.output:
            raise ValueError("it holds no graph")
    return model, digest.hexdigest()


def parts_of(message: Any) -> Iterator[Any]:
    """A message of ONNX, and every graph, node and tensor inside it."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from parts_of(inner)


@contextmanager
def refusing_faults(name: str) -> Iterator[None]:
    try:
        yield
    except NabiError:
        raise
    except Exception as error:  # the errors of protobuf, ONNX and ONNX Runtime share no other base class
        raise NabiError("{name} is no ONNX model that Nabi can run: {reason}", name=name, reason=gist(error)) from error


def gist(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
