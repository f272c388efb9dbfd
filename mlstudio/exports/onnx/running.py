"""Running a graph in onnxruntime. Started as a program, it serves one such run."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint

_LARGE = 2**20
"""onnxruntime holds up every thread while it loads a graph, so a larger one gets a process."""


def run_graph(content: bytes, inputs: dict[str, Any]) -> list[Any]:
    if len(content) < _LARGE:
        return _run(content, inputs)
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            talk = thread.submit(process.communicate, pickle.dumps((content, inputs)))
            while wait([talk], 0.05).not_done:
                checkpoint()
        finally:
            process.kill()
    answer, complaint = talk.result()
    if process.returncode:
        cause = complaint.decode(errors="replace").strip().rpartition("\n")[2] or process.returncode
        template = "onnxruntime could not run the export, so it was not written: {cause}"
        raise InputError(msg(template, cause=cause))
    return pickle.loads(answer)


def _run(content: bytes, inputs: dict[str, Any]) -> list[Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    # Optimising a forest's graph takes far longer than running it once.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    return session.run(None, inputs)


if __name__ == "__main__":
    pickle.dump(_run(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
