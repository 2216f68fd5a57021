"""ONNX networks: anybody's file as a backbone, DINOv2 in int8, and a model to take away."""
