"""Small ONNX networks, written out in ONNX's own text form."""

import onnx

# As the tiny embedder of `DrawnVision`: the mean of each square, less that of its channel.
SQUARES = """
    squares = AveragePool <kernel_shape = [4, 4], strides = [4, 4]> (pixels)
    level = GlobalAveragePool (squares)
    map = Sub (squares, level)
"""


def network(signature, steps, opset=17):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> net {signature} {{ {steps} }}')


def tiny_network(size=16, batch="N"):
    signature = f"(float[{batch}, 3, {size}, {size}] pixels) => (float[{batch}, {3 * (size // 4) ** 2}] features)"
    return network(signature, SQUARES + "features = Flatten (map)")
