"""Small networks: in ONNX's own text form, and in timm's."""

import json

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


def small_timm_folder(folder):
    """A ViT of six narrow blocks with random weights, as timm saves one."""
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    shape = {"img_size": 32, "patch_size": 4}
    settings = {"input_size": [3, 32, 32], "mean": [0.5] * 3, "std": [0.5] * 3}
    config = {"architecture": "test_vit", "model_args": shape, "pretrained_cfg": settings}
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    save_file(timm.create_model("test_vit", num_classes=0, **shape).state_dict(), folder / "model.safetensors")
    return folder
