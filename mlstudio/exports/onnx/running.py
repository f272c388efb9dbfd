"""Trying a graph in onnxruntime, without holding up the window."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint
from mlstudio.exports.onnx import session

_LARGE = 2**20
"""onnxruntime holds up every thread while it loads a graph, so a larger one gets a process."""


def run_graph(content: bytes, inputs: dict[str, Any]) -> list[Any]:
    if len(content) < _LARGE:
        return session.run_once(content, inputs)
    command, pipe = [sys.executable, "-P", session.__file__], subprocess.PIPE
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
