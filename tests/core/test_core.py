import os
from dataclasses import dataclass

import numpy as np
import pytest

from mlstudio import InputError
from mlstudio.core.files import atomic_write, check_destination
from mlstudio.core.messages import listing, msg
from mlstudio.core.parameters import choice, flag, integer, number, parameters_of
from mlstudio.core.steps import Step, finish, quietly


@dataclass
class Settings:
    depth: int | None = integer(None, low=1, words={None: "No limit"}, label="Depth", help="Deep.")
    rate: float = number(0.5, low=0, high=1, above=True, label="Rate", help="Fast.")
    start: str = choice("a", {"a": "A", "b": "B"}, also=(list,), label="Start", help="Where.")
    shuffle: bool = flag(True, when={"start": ("b",)}, label="Shuffle", help="Mixed.")


PARAMETERS = parameters_of(Settings)


def test_a_message_translates_its_template_and_nested_messages_but_not_users_text():
    words = {"{who} has {n:# row|# rows}: {why}": "{who}有{n:#行|#行}：{why}", "empty": "空"}
    message = msg("{who} has {n:# row|# rows}: {why}", who="{empty}", n=1200, why=msg("empty"))
    assert str(message) == "{empty} has 1,200 rows: empty"
    assert message.render(lambda text: words.get(text, text)) == "{empty}有1,200行：空"
    assert str(msg("{n:# row|# rows}", n=1)) == "1 row"
    assert str(listing("abcd", most=2)) == "'a', 'b' and 2 more"


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("depth", "None", None),
        ("depth", " 12", 12),
        ("rate", "1e-3", 0.001),
        ("rate", ".5", 0.5),
        ("start", "B", "b"),
        ("start", "[[1, 2]]", [[1, 2]]),
        ("shuffle", "false", False),
    ],
)
def test_typed_values_are_understood(name, text, value):
    assert PARAMETERS[name].parse(text) == value


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("depth", 0, "a whole number of at least 1 or 'none', not 0"),
        ("depth", 2.5, "a whole number"),
        ("depth", True, "a whole number"),
        ("depth", 10**12, "at most 2,147,483,647"),
        ("rate", 0, "a number above 0 and at most 1, not 0"),
        ("rate", float("nan"), "a number"),
        ("start", "c", "one of 'a', 'b', not 'c'"),
        ("shuffle", 1, "one of 'true', 'false'"),
    ],
)
def test_a_bad_value_is_refused_with_what_is_allowed(name, value, expected):
    with pytest.raises(InputError, match=f"^{name} must be {expected}"):
        PARAMETERS[name].check(value)


def test_numpys_scalars_are_accepted_and_conditions_hold():
    assert PARAMETERS["depth"].accepts(np.int64(3))
    assert PARAMETERS["shuffle"].accepts(np.True_)
    assert PARAMETERS["shuffle"].applies({"start": "b"})
    assert not PARAMETERS["shuffle"].applies({"start": [1]})


def test_an_inner_training_passes_on_notices_and_its_model_but_stays_out_of_the_film():
    def inner():
        yield Step(0.5, {"loss": 1}, lambda: "early")
        yield msg("careful")
        return "model"

    assert list(quietly(inner(), 0.2, 0.6)) == [Step(0.4), msg("careful")]
    notices = []
    assert finish(quietly(inner(), 0, 1), notices) == "model"
    assert notices == [msg("careful")]


def test_a_failed_write_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    path = tmp_path / "model.mls"
    path.write_bytes(b"earlier")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"), atomic_write(path) as stream:
        stream.write(b"later")
    assert path.read_bytes() == b"earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_a_result_does_not_replace_its_source_under_another_name(tmp_path):
    (tmp_path / "rows.csv").write_text("a")
    (tmp_path / "link.csv").symlink_to(tmp_path / "rows.csv")
    with pytest.raises(InputError, match="choose another name"):
        check_destination(tmp_path / "link.csv", [tmp_path / "gone.csv", tmp_path / "rows.csv"])
