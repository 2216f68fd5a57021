"""Building ONNX graphs around a network. Every operator here but Resize means the same from opset 11 on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper, version_converter

from reid_core.matching.head import Head
from reid_core.networks.backbones import Backbone
from reid_core.networks.onnx.files import parts_of

PIXELS = "pixels"
FEATURES = "features"
EMBEDDING = "embedding"
FREE_BATCH = "batch"
OLDEST_OPSET = 11
OLDEST_IR = 6  # that of opset 11
RESIZING_OPSET = 18  # the first that can smooth
RESIZING_IR = 8
AS_PILLOW_RESIZES = {"mode": "cubic", "cubic_coeff_a": -0.5, "antialias": 1, "exclude_outside": 1, "axes": [2, 3]}


class Chain:
    """A graph that grows step by step, from one float input. `tip` names the last step's result."""

    def __init__(self, source: str, shape: list[Any], scope: str) -> None:
        """`scope` keeps this graph's names apart from those of the graphs around it and inside it."""
        self.tip = source
        self.scope = scope
        self.graph = helper.make_graph([], scope, [_floats(source, shape)], [])

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a step beside the chain, and name its result. Arrays become constants."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        result = f"{self.scope}/{operator}_{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def then(self, operator: str, *others: str | np.ndarray, **attributes: Any) -> None:
        self.tip = self.node(operator, self.tip, *others, **attributes)

    def through(self, graph: onnx.GraphProto, source: str, result: str) -> None:
        """Feed the tip to another graph's input `source`, and go on from its output `result`."""
        inner = onnx.GraphProto()
        inner.CopyFrom(graph)
        prefix = f"{self.scope}:"
        _prefix_names(inner, prefix)
        self.graph.node.append(helper.make_node("Identity", [self.tip], [prefix + source]))
        self.graph.node.extend(inner.node)
        self.graph.initializer.extend(inner.initializer)
        self.graph.sparse_initializer.extend(inner.sparse_initializer)
        self.tip = prefix + result

    def ending_in(self, result: str, shape: list[Any]) -> onnx.GraphProto:
        self.graph.node.append(helper.make_node("Identity", [self.tip], [result]))
        self.graph.output.append(_floats(result, shape))
        return self.graph

    def _constant(self, array: np.ndarray) -> str:
        name = f"{self.scope}/constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name


def shape_of(value: onnx.ValueInfoProto) -> list[int | None]:
    """None for each side that is free."""
    return [side.dim_value if side.dim_value > 0 else None for side in value.type.tensor_type.shape.dim]


def model_of(graph: onnx.GraphProto, like: onnx.ModelProto) -> onnx.ModelProto:
    """The graph as a model, with the operators and functions of the network inside it."""
    return helper.make_model(
        graph,
        producer_name="nabi",
        ir_version=max(like.ir_version, OLDEST_IR),
        opset_imports=like.opset_import,
        functions=like.functions,
    )


def for_any_batch(graph: onnx.GraphProto, batch: int) -> onnx.GraphProto:
    """Run a graph that takes `batch` crops on any number of them. Repeated crops fill up the last batch."""
    crop, width = shape_of(graph.input[0])[1:], shape_of(graph.output[0])[1]
    body = Chain("crops", [batch, *crop], "each")
    body.through(graph, PIXELS, FEATURES)

    chain = Chain(PIXELS, [FREE_BATCH, *crop], "batches")
    zero, one, size = (np.array(number, np.int64) for number in (0, 1, batch))
    count = chain.node("Gather", chain.node("Shape", PIXELS), zero)
    batches = chain.node("Div", chain.node("Add", count, np.array(batch - 1, np.int64)), size)
    places = chain.node("Range", zero, chain.node("Mul", batches, size), one)
    chain.then("Gather", chain.node("Mod", places, count))
    chain.then("Reshape", np.array([-1, batch, *crop], np.int64))
    chain.then("Scan", body=body.ending_in("crops_features", [batch, width]), num_scan_inputs=1)
    chain.then("Reshape", np.array([-1, width], np.int64))
    chain.then("Gather", chain.node("Range", zero, count, one))
    return chain.ending_in(FEATURES, [FREE_BATCH, width])


def joined_model(backbone: Backbone, models: Sequence[onnx.ModelProto]) -> onnx.ModelProto:
    """From the joined backbone's pixels to its parts' features. A part that takes fewer pixels gets them resized."""
    newest = max(RESIZING_OPSET, *map(opset_of, models))
    models = [one if opset_of(one) == newest else version_converter.convert_version(one, newest) for one in models]
    chain = Chain(PIXELS, [FREE_BATCH, 3, backbone.size, backbone.size], "join")
    outputs = []
    for place, (part, model) in enumerate(zip(backbone.parts, models, strict=True)):
        chain.tip, chain.scope = PIXELS, f"part{place}"
        mean, std, own_mean, own_std = np.array([backbone.mean, backbone.std, part.mean, part.std], np.float32)[
            ..., None, None
        ]
        chain.then("Mul", std / own_std)
        chain.then("Add", (mean - own_mean) / own_std)
        if part.size != backbone.size:
            chain.then("Resize", "", "", np.array([part.size] * 2, np.int64), **AS_PILLOW_RESIZES)
        chain.through(model.graph, PIXELS, FEATURES)
        outputs.append(chain.node("LpNormalization", chain.tip, axis=1))
    chain.tip = chain.node("Concat", *outputs, axis=1)
    width = sum(shape_of(model.graph.output[0])[1] or 0 for model in models)
    whole = model_of(chain.ending_in(FEATURES, [FREE_BATCH, width]), max(models, key=lambda one: len(one.opset_import)))
    whole.ir_version = max(whole.ir_version, RESIZING_IR)
    return whole


def opset_of(model: onnx.ModelProto) -> int:
    return max(one.version for one in model.opset_import if one.domain in ("", "ai.onnx"))


def with_head(embedder: onnx.ModelProto, head: Head) -> onnx.ModelProto:
    """From pixels to embeddings of length 1, as `Vision.describe` and then `Head` make them."""
    graph = embedder.graph
    width = shape_of(graph.output[0])[1]
    chain = Chain(PIXELS, [FREE_BATCH, *shape_of(graph.input[0])[1:]], "head")
    chain.through(graph, PIXELS, FEATURES)
    chain.then("LpNormalization", axis=1)
    if head.weight is not None:
        width = head.weight.shape[1]
        chain.then("MatMul", np.asarray(head.weight, np.float32))
        chain.then("Add", np.asarray(head.bias, np.float32))
        if head.slope is not None:
            chain.then("PRelu", np.asarray(head.slope, np.float32))
        chain.then("LpNormalization", axis=1)
    model = model_of(chain.ending_in(EMBEDDING, [FREE_BATCH, width]), embedder)
    _drop_notes(model)
    return model


def _floats(name: str, shape: list[Any]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def _prefix_names(graph: onnx.GraphProto, prefix: str) -> None:
    """An empty name stands for an input that was left out, and stays empty."""
    for part in parts_of(graph):
        if isinstance(part, onnx.NodeProto):
            for names in (part.input, part.output):
                names[:] = [prefix + name if name else "" for name in names]
        if isinstance(part, onnx.NodeProto | onnx.TensorProto | onnx.ValueInfoProto) and part.name:
            part.name = prefix + part.name


def _drop_notes(model: onnx.ModelProto) -> None:
    """Exporters leave stack traces in these, with the paths of the computer that they ran on."""
    for part in parts_of(model):
        for field in ("doc_string", "metadata_props"):
            if field in part.DESCRIPTOR.fields_by_name:
                part.ClearField(field)
