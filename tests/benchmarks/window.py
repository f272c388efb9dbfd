"""Measures the window against its goals: python -m tests.benchmarks.window [PART]...

Each part drives the real application in a process of its own, at 1280 x 720. Without a screen it
draws offscreen.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

PARTS = ("start", "first_launch", "sliders", "million", "watching", "loading", "data_tab", "growth")
IN_OTHER_MODULES = ("loading", "data_tab", "growth")


def measure_apart(part, folder):
    environment = os.environ | {"XDG_CONFIG_HOME": str(folder), "STARTED": repr(time.time())}
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))) and sys.platform == "linux":
        environment["QT_QPA_PLATFORM"] = "offscreen"
    if part == "first_launch":
        environment["MLSTUDIO_CACHE"] = str(folder / "empty cache")
    command = [sys.executable, "-m", __spec__.name, "--here", part]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def measure_here(part):
    if part in IN_OTHER_MODULES:
        return import_module(f"tests.benchmarks.{part}").measure()
    return list(getattr(import_module("tests.benchmarks.window_parts"), part)())


def main():
    if sys.argv[1:2] == ["--here"]:
        print(json.dumps(measure_here(sys.argv[2])))
        return
    print("| What | Measured | Goal |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or PARTS:
            for row in measure_apart(part, Path(folder)):
                print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()
