"""The manual's examples run, its links lead somewhere, and its generated page is up to date."""

import re
import runpy
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest

from mlstudio.cli.main import run

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?) *```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [textwrap.dedent(block) for block in found]


@pytest.fixture
def among_the_samples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "resources" / "samples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("ignore::mlstudio.Notice")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, among_the_samples):
    Path("example.py").write_text("import mlstudio\n" + "\n".join(blocks(page, "python")), "utf-8")
    assert "mlstudio" in runpy.run_path("example.py")


def test_command_examples_run(among_the_samples):
    lines = blocks(ROOT / "docs" / "commands.md", "sh")[0].splitlines()
    assert [run(shlex.split(line)[1:]) for line in lines] == [0] * len(lines)


def test_links_lead_to_files_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_parameter_page_matches_the_declarations():
    script = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()
