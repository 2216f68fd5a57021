"""Gives any ONNX network one form: float pixels (N, 3, size, size) to float features (N, D), for any N."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto, version_converter

from reid_core.errors import NabiError
from reid_core.matching.head import unit
from reid_core.networks.backbones import Backbone
from reid_core.networks.onnx.files import gist, refusing_faults
from reid_core.networks.onnx.graphs import (
    FEATURES,
    FREE_BATCH,
    OLDEST_OPSET,
    PIXELS,
    Chain,
    for_any_batch,
    model_of,
    opset_of,
    shape_of,
)
from reid_core.networks.onnx.sessions import open_session
from reid_core.networks.pins import read_pinned

FLOATS = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE)
SAME_FEATURES = 0.002  # the distance between two unit vectors that rounding in fp16 can explain


@dataclass(frozen=True)
class Embedder:
    model: onnx.ModelProto
    output: str  # the network's own name for what the features are made from
    batch: int | None  # how many crops the network inside takes at once; None if any number


@dataclass(frozen=True)
class ImageInput:
    name: str
    element: int  # a type of TensorProto
    batch: int | None
    sides: list[int | None]  # height and width
    channels_last: bool


def pinned_embedder(backbone: Backbone) -> Embedder:
    """That of a backbone which is an ONNX file, if the file is still the one that was chosen."""
    return as_embedder(read_pinned(backbone), backbone.name, backbone.size, backbone.output)


def image_input(model: onnx.ModelProto, name: str) -> ImageInput:
    weights = {tensor.name for tensor in model.graph.initializer}  # old files list these as inputs too
    inputs = [value for value in model.graph.input if value.name not in weights]
    if len(inputs) == 1 and inputs[0].type.tensor_type.elem_type in FLOATS:
        value = inputs[0]
        shape = shape_of(value) or [None] * 4
        channels_last = shape[-1] == 3
        if len(shape) == 4 and (channels_last or shape[1] in (3, None)):
            sides = shape[1:3] if channels_last else shape[2:]
            return ImageInput(value.name, value.type.tensor_type.elem_type, shape[0], sides, channels_last)
    raise NabiError(
        "{name} must take one batch of RGB pictures as floats, but it takes {inputs}.",
        name=name,
        inputs=", ".join(map(_type_of, inputs)) or "()",
    )


def _type_of(value: onnx.ValueInfoProto) -> str:
    """Such as uint8(N, 3, 224, 224)."""
    sides = ", ".join(str(side or "N") for side in shape_of(value))
    return f"{TensorProto.DataType.Name(value.type.tensor_type.elem_type).lower()}({sides})"


def as_embedder(model: onnx.ModelProto, name: str, size: int, output: str | None = None) -> Embedder:
    """Runs the network on noise, since a file often leaves its shapes out, or declares a batch that it cannot take."""
    taken = image_input(model, name)
    if any(side not in (None, size) for side in taken.sides):
        height, width = (side or size for side in taken.sides)
        raise NabiError(
            "{name} takes pictures of {width} × {height} pixels, not {size} × {size}.",
            name=name,
            width=width,
            height=height,
            size=size,
        )
    with refusing_faults(name):
        if opset_of(model) < OLDEST_OPSET:
            model = version_converter.convert_version(model, OLDEST_OPSET)
        results = _try_out(model, name, taken, size)
        output = _choose_output(results, name, output)
        graph = _pooled(model.graph, name, taken, size, output, results[output].shape)
        if taken.batch is None:
            whole = model_of(graph, model)
            with suppress(Exception):  # whatever fails on two crops may still work on one at a time
                if _keeps_crops_apart(whole, size):
                    return Embedder(whole, output, None)
        batch = taken.batch or 1
        whole = model_of(for_any_batch(graph, batch), model)
        if not _keeps_crops_apart(whole, size):
            raise NabiError("{name} gives no steady numbers for a picture; export it in evaluation mode.", name=name)
    return Embedder(whole, output, batch)


def _noise(count: int, size: int) -> np.ndarray:
    """Each crop has more contrast than the one before, which a network that mixes crops will show."""
    crops = np.random.default_rng(0).uniform(-2, 2, (count, 3, size, size))
    return (crops * np.linspace(1 / count, 1, count)[:, None, None, None]).astype(np.float32)


def _try_out(model: onnx.ModelProto, name: str, taken: ImageInput, size: int) -> dict[str, np.ndarray]:
    """Those outputs that hold floats for each picture."""
    session = open_session(model.SerializeToString())
    pixels = _noise(taken.batch or 1, size).astype(onnx.helper.tensor_dtype_to_np_dtype(taken.element))
    try:
        results = session.run(None, {taken.name: pixels.transpose(0, 2, 3, 1) if taken.channels_last else pixels})
    except Exception as error:  # ONNX Runtime's errors share no other base class
        raise NabiError(
            "{name} fails on a picture of {size} × {size} pixels: {reason}", name=name, size=size, reason=gist(error)
        ) from error
    return {
        value.name: result
        for value, result in zip(session.get_outputs(), results, strict=True)
        if isinstance(result, np.ndarray) and result.dtype.kind == "f" and result.shape[:1] == pixels.shape[:1]
    }


def _is_vector(shape: tuple[int, ...]) -> bool:
    """(N, D), but for sides of 1."""
    return sum(side > 1 for side in shape[1:]) == 1


def _choose_output(results: dict[str, np.ndarray], name: str, wanted: str | None) -> str:
    """The one that was asked for, else the only vector, else the only output."""
    if not results:
        raise NabiError("{name} gives no floats for each picture, so it is no embedder.", name=name)
    if wanted:
        choices = [output for output in results if output == wanted]
    else:
        choices = [output for output, result in results.items() if _is_vector(result.shape)] or list(results)
    if len(choices) != 1:
        raise NabiError(
            "Say which output of {name} is the embedding, by adding :output= and one of {outputs}.",
            name=name,
            outputs=", ".join(results),
        )
    return choices[0]


def _pooled(
    network: onnx.GraphProto, name: str, taken: ImageInput, size: int, output: str, shape: tuple[int, ...]
) -> onnx.GraphProto:
    """Tokens (N, T, D) and square maps (N, D, H, H) or (N, H, H, D) are averaged to (N, D)."""
    chain = Chain(PIXELS, [taken.batch or FREE_BATCH, 3, size, size], "network")
    if taken.channels_last:
        chain.then("Transpose", perm=[0, 2, 3, 1])
    chain.then("Cast", to=taken.element)
    chain.through(network, taken.name, output)
    chain.then("Cast", to=TensorProto.FLOAT)
    if _is_vector(shape):
        width = max(shape[1:])
    elif len(shape) == 4 and shape[2] == shape[3] > 1:
        width = shape[1]
        chain.then("GlobalAveragePool")
    elif shape[-1] > 1 and (len(shape) == 3 or (len(shape) == 4 and shape[1] == shape[2])):
        width = shape[-1]
        chain.then("Reshape", np.array([0, -1, width], np.int64))
        chain.then("Transpose", perm=[0, 2, 1])
        chain.then("GlobalAveragePool")
    else:
        raise NabiError(
            "{name} gives an output of shape {shape}, which is no vector, tokens or square map.", name=name, shape=shape
        )
    chain.then("Reshape", np.array([-1, width], np.int64))
    return chain.ending_in(FEATURES, [taken.batch or FREE_BATCH, width])


def _keeps_crops_apart(model: onnx.ModelProto, size: int) -> bool:
    """Whether a crop's features are finite, and the same alone as beside another. Dynamic int8 shares one scale."""
    session = open_session(model.SerializeToString())
    crops = _noise(2, size)
    alone, together = (unit(session.run(None, {PIXELS: pixels})[0]) for pixels in (crops[:1], crops))
    return len(together) == len(crops) and bool(np.linalg.norm(alone[0] - together[0]) < SAME_FEATURES)
