"""The model file, ONNX on real rows, and CSV."""

import io
import json
import pickle
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import onnx
import polars as pl
import pytest

import mlstudio
from mlstudio.algorithms.catalog import ALGORITHMS
from mlstudio.exports.table_file import write_rows
from mlstudio.models.base import MODEL_TYPES
from tests.exports.release import RELEASED
from tests.support import mixed_frame, onnx_outputs

FRAME = mixed_frame()


@pytest.fixture
def saved(tmp_path):
    mlstudio.save(mlstudio.CARTClassifier().fit(FRAME.drop("price"), "kind"), tmp_path / "m.mls")
    return tmp_path / "m.mls"


def rewrite(path, change, main="model.json"):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members[main])
    change(document, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {main: json.dumps(document)}).items():
            archive.writestr(name, content)


def as_member(array):
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=True)
    return stream.getvalue()


@pytest.mark.filterwarnings("ignore::mlstudio.Notice")
@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.__name__)
def test_onnxruntime_gives_the_apps_answer_on_every_row_of_titanic(algorithm, reference, tmp_path):
    path = reference / "real" / "titanic.csv"
    table = mlstudio.read_table(path)
    estimator = algorithm().fit(table, "Fare" if algorithm.problem == "regression" else None)
    answer = onnx_outputs(estimator, pl.read_csv(path), tmp_path)[0]
    if algorithm.problem == "regression":
        np.testing.assert_allclose(answer, estimator.predict(table), rtol=1e-9, atol=1e-9)
    else:
        assert answer.tolist() == estimator.predict(table).tolist()
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)


@pytest.mark.parametrize("labels", [[True, False], [2.5, -1.0], [7, 3], ["是", "a\nb"]])
def test_labels_keep_their_type(labels, tmp_path):
    X, y = pl.DataFrame({"probabilities": [1.0, 2, 1, 2] * 3}), labels * 6
    mlstudio.save(mlstudio.CARTClassifier().fit(X, y), tmp_path / "m.mls")
    loaded = mlstudio.load(tmp_path / "m.mls")
    for answer in (loaded.predict(X), onnx_outputs(loaded, X, tmp_path)[0]):
        assert [(type(label), label) for label in answer.tolist()] == [
            (type(label), label) for label in y
        ]


def test_settings_that_are_arrays_or_mappings_are_kept(tmp_path):
    X, y = FRAME["mass", "price"], FRAME["kind"].cast(pl.Categorical).to_physical() % 2
    mlstudio.save(mlstudio.LinearSVC(class_weight={0: 2.0}).fit(X, y), tmp_path / "m.mls")
    assert mlstudio.load(tmp_path / "m.mls").class_weight == {0: 2.0}
    mlstudio.save(mlstudio.KMeans(2, init=X[:2].to_numpy()).fit(X), tmp_path / "m.mls")
    np.testing.assert_array_equal(mlstudio.load(tmp_path / "m.mls").init, X[:2])


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/*.mls")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_files_of_every_released_version_open_and_predict_as_they_did(path):
    rows = pl.read_csv(path.with_name("rows.csv"), try_parse_dates=True)
    expected = json.loads(path.with_name("predictions.json").read_text())[path.stem]
    assert mlstudio.load(path).predict(rows).tolist() == pytest.approx(expected)


def test_every_algorithm_has_a_released_sample():
    assert {path.stem for path in RELEASED.glob("*/*.mls")} >= {a.__name__ for a in ALGORITHMS}


def test_a_truncated_or_altered_file_is_refused(saved):
    whole = saved.read_bytes()
    flipped = bytearray(whole)
    flipped[whole.index(b"NUMPY") + 130] ^= 1
    for content in (b"", whole[:100], whole[:-30], bytes(flipped), pickle.dumps([1])):
        saved.write_bytes(content)
        with pytest.raises(
            mlstudio.InputError, match="not an mlstudio model file, or it is damaged"
        ):
            mlstudio.load(saved)


def test_a_newer_file_is_refused_as_such(saved):
    rewrite(saved, lambda document, _: document.update(version=document["version"] + 1))
    with pytest.raises(mlstudio.InputError, match="newer mlstudio"):
        mlstudio.load(saved)


def test_an_array_of_objects_is_not_unpickled(saved):
    rewrite(saved, lambda _, members: members.update({"arrays/0.npy": as_member(np.array([{}]))}))
    with pytest.raises(mlstudio.InputError, match="damaged"):
        mlstudio.load(saved)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.__name__)
def test_no_stored_array_can_send_a_kernel_out_of_bounds(algorithm, tmp_path):
    """Each altered file is refused, or else predicts without crashing the process."""
    path, X = tmp_path / "m.mls", FRAME.drop("kind", "price")
    estimator = algorithm().fit(X, FRAME["price" if algorithm.problem == "regression" else "kind"])
    mlstudio.save(estimator, path)
    whole, refused = path.read_bytes(), 0
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")][:24]
        arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in names}
    for name, array in arrays.items():
        far = np.full(array.shape, 2**30).astype(array.dtype)
        for altered in (
            array[:-1],
            array.astype(np.float16),
            far,
            (-far.astype(float)).astype(far.dtype),
        ):
            path.write_bytes(whole)
            rewrite(path, lambda _, members, n=name, a=altered: members.update({n: as_member(a)}))
            try:
                assert len(mlstudio.load(path).predict(X)) == len(X)
            except mlstudio.InputError:
                refused += 1
    assert refused >= len(arrays)


def test_text_that_a_spreadsheet_would_run_stays_text(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "-2+3", "-2.5", "+49 30", "-", 'a "b"\nc', None, "绿"]
    write_rows(pl.DataFrame({"=name": cells, "n": -1.5}), tmp_path / "t.csv")
    back = pl.read_csv(tmp_path / "t.csv", infer_schema=False)
    assert back.columns == ["'=name", "n"]
    assert back["'=name"].to_list() == ["'=1+1", "'@SUM(A1)", "'-2+3", *cells[3:]]
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_the_manual_names_the_stored_fields_of_every_type_of_model():
    manual = (Path(__file__).parents[2] / "docs" / "formats.md").read_text(encoding="utf-8")
    for name, kind in MODEL_TYPES.items():
        stored = (f"`{f.name}`" for f in fields(kind) if f.metadata.get("stored", True))
        assert f"| `{name}` | {', '.join(stored)} |" in manual


def test_a_field_may_be_added_by_a_later_release(saved):
    def change(document, _):
        document["model"]["learned"]["later"] = 1
        del document["model"]["finished"], document["settings"]["pairs"][0]

    before = mlstudio.load(saved).predict(FRAME)
    rewrite(saved, change)
    assert mlstudio.load(saved).predict(FRAME).tolist() == before.tolist()
