"""Compiling kernels in child processes, so that the window's own process never pauses for it.

``python -m mlstudio.kernels.compiling [MODULE [KERNEL]]`` fills the cache.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint, current_task, report
from mlstudio.kernels.cache import folder_of, modules_with_kernels, root
from mlstudio.kernels.runtime import Kernel

_POLL_SECONDS = 0.02


def kernels_in(module: str) -> list[Kernel[Any, Any]]:
    members = vars(import_module(f"mlstudio.kernels.{module}")).values()
    found = (getattr(member, "kernel", member) for member in members)
    return [kernel for kernel in found if isinstance(kernel, Kernel) and kernel.module == module]


def compile_module(module: str, first: str = "") -> None:
    for kernel in sorted(kernels_in(module), key=lambda k: k.function.__name__ != first):
        if not kernel.marker.exists():
            kernel.load()
    (folder_of(module) / "complete").touch()


class BackgroundCompiler:
    """Works through all modules, one child at a time. One that is waited for starts at once."""

    def __init__(self, first: tuple[str, ...] = ()) -> None:
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._compile_all, args=(first,), daemon=True)
        Kernel.compile_elsewhere = self._wait_for
        self._thread.start()

    def wait(self) -> None:
        self._thread.join()
        for child in self._children.values():
            child.wait()

    def close(self) -> None:
        Kernel.compile_elsewhere = None
        with self._lock:
            self._closed.set()
        self._thread.join()
        for child in self._children.values():
            child.kill()
            child.wait()

    def _start(self, module: str, first: str = "") -> None:
        with self._lock:
            if module not in self._children and not self._closed.is_set():
                self._children[module] = subprocess.Popen(
                    # -P keeps the working folder, which may hold anyone's files, off the path.
                    [sys.executable, "-P", "-m", "mlstudio.kernels.compiling", module, first],
                    env=os.environ | {"MLSTUDIO_CACHE": str(root())},
                    stdin=subprocess.DEVNULL,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )

    def _is_running(self, module: str) -> bool:
        return module in self._children and self._children[module].poll() is None

    def _compile_all(self, first: tuple[str, ...]) -> None:
        """Only the first modules may take every core: the window needs one afterwards."""
        cores = os.cpu_count() or 2
        for module in dict.fromkeys([*first, *modules_with_kernels()]):
            if (folder_of(module) / "complete").exists():
                continue
            allowed = max(2, min(6, cores)) if module in first else max(1, min(3, cores - 1))
            while sum(map(self._is_running, list(self._children))) >= allowed:
                if self._closed.wait(_POLL_SECONDS):
                    return
            self._start(module)

    def _wait_for(self, kernel: Kernel[Any, Any]) -> None:
        """If the child fails, the caller compiles the kernel itself and meets the real error."""
        task = current_task()
        before, start = (task.progress, task.activity), time.perf_counter()
        self._start(kernel.module, kernel.function.__name__)
        while not kernel.marker.exists() and self._is_running(kernel.module):
            report(None, msg("Compiling for this computer. This happens once."))
            time.sleep(_POLL_SECONDS)
        task.seconds_compiling += time.perf_counter() - start
        report(*before)


def load_compiled(modules: Iterable[str]) -> None:
    """Load what is in the cache already, so that no first call has to."""
    for module in modules:
        for kernel in kernels_in(module):
            checkpoint()
            if kernel.marker.exists():
                kernel.load()


if __name__ == "__main__":
    if sys.argv[1:]:
        compile_module(*sys.argv[1:])
    else:
        BackgroundCompiler(tuple(modules_with_kernels())).wait()
