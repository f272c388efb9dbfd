import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

REFERENCE_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def recovery_apart(tmp_path_factory):
    """A window that a test starts must not autosave into the user's own folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLSTUDIO_RECOVERY_DIR", str(tmp_path_factory.mktemp("recovery")))
        yield


@pytest.fixture(scope="session")
def reference():
    """The folder of reference data, which lies beside the checkout."""
    if not REFERENCE_DATA.is_dir():
        reason = "the reference data is not in ../shared/data"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return REFERENCE_DATA


@pytest.fixture(scope="session")
def answers(reference):
    """The textbooks' worked values, recomputed in double precision, by name."""
    import json

    stored = json.loads((reference / "textbook" / "answers.json").read_text(encoding="utf-8"))
    return {name: entry["recomputed"] for name, entry in stored["answers"].items()}
