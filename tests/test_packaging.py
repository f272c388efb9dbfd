"""An installed copy runs outside the checkout, and importing it stays light."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
USE = """
import mlstudio
from PySide6.QtWidgets import QApplication
from mlstudio.data.gallery import SAMPLES
from mlstudio.gui.theme import RESOURCES, theme
application = QApplication()
theme()
print(mlstudio.__file__, RESOURCES / "icon.svg", len(SAMPLES[0].load()), sep="\\n")
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def files_in(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in paths if path.is_file()}


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_is_whole_and_runs_elsewhere(route, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("mlstudio", "resources"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, source)
    pip, offline = (
        (sys.executable, "-m", "pip"),
        ("--no-deps", "--no-build-isolation", "--no-index"),
    )
    if route == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, source)
        package = next(tmp_path.glob("*.whl"))
    else:
        if not shutil.which("git"):
            pytest.skip("git is not installed")
        git = "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
            run(*git, *step, cwd=source)
        package = f"git+{source.as_uri()}"
    run(*pip, "install", *offline, "--target", site, package)

    resources = {"resources" / path for path in files_in(ROOT / "resources")}
    assert files_in(site / "mlstudio") == files_in(ROOT / "mlstudio") | resources
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    module, icon, n_rows = run(sys.executable, "-c", USE, **elsewhere).splitlines()
    assert site in Path(module).parents
    assert site in Path(icon).parents
    assert n_rows == "344"
    iris = site / "mlstudio" / "resources" / "samples" / "iris.csv"
    assert "150 rows" in run(sys.executable, "-m", "mlstudio", "inspect", iris, **elsewhere)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (
            "import mlstudio; mlstudio.KMeans, mlstudio.save, mlstudio.export",
            "PySide6 onnx sklearn polars",
        ),
        ("import mlstudio; mlstudio.read_table", "numba PySide6"),
        ("import mlstudio.cli.main, mlstudio.gui.application", "numpy numba polars pyqtgraph"),
    ],
)
def test_nothing_heavy_is_imported_before_it_is_needed(code, unwanted):
    loaded = run(sys.executable, "-c", f"{code}; import sys; print(*sys.modules)").split()
    assert not set(unwanted.split()) & set(loaded)


@pytest.mark.skipif(os.name == "nt", reason="the scripts are for sh")
def test_the_start_script_finds_its_checkout_whatever_cdpath_says(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "scripts" / "environment.sh").write_text('python=true; prepare() { echo "$root"; }')
    found = run("sh", "scripts/start", cwd=tmp_path, env=os.environ | {"CDPATH": "."})
    assert tmp_path.samefile(found.strip())
