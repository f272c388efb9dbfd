"""One run of a graph in onnxruntime. It is also a program, and so imports nothing of mlstudio."""

import pickle
import sys
from typing import Any


def run_once(content: bytes, inputs: dict[str, Any]) -> list[Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    # Optimising a forest's graph takes far longer than running it once.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    return session.run(None, inputs)


if __name__ == "__main__":
    pickle.dump(run_once(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
