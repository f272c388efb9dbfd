"""Where compiled kernels are kept.

Numba notices a change only in a kernel's own file, and would silently run stale code after an edit
to a callee elsewhere. So each module's folder is named by a hash of all the sources it draws on.
"""

import atexit
import hashlib
import os
import platform
import re
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

import numba
import platformdirs

SOURCES = Path(__file__).parent
_IMPORT = re.compile(r"^from mlstudio\.kernels\.(\w+) import", re.MULTILINE)


@cache
def _source(module: str) -> str:
    return (SOURCES / f"{module}.py").read_text(encoding="utf-8")


def _with_imports(module: str) -> list[str]:
    found = [module]
    for name in found:
        found += sorted(set(_IMPORT.findall(_source(name))) - set(found))
    return found


@cache
def root() -> Path:
    """``MLSTUDIO_CACHE``, or the user's cache folder; a temporary one if that cannot be written."""
    folder = Path(os.environ.get("MLSTUDIO_CACHE") or platformdirs.user_cache_dir("mlstudio"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="mlstudio-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def folder_of(module: str) -> Path:
    """The folder for one module of this package, such as ``"kmeans"``."""
    # Numba files its code by the source's place and time, so these are part of the key too.
    stamp = (SOURCES / f"{module}.py").stat().st_mtime_ns
    setting = f"{SOURCES} {stamp} {sys.version} {platform.machine()} {numba.__version__}"
    key = "\0".join([setting, *map(_source, _with_imports(module))])
    return root() / "kernels" / f"{module}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def modules_with_kernels() -> list[str]:
    names = sorted(path.stem for path in SOURCES.glob("*.py"))
    return [name for name in names if re.search(r"^@(kernel|parallel)\b", _source(name), re.M)]
