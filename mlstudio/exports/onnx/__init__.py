"""ONNX graphs: one translator for each model type."""
