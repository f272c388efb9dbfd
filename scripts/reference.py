"""Writes docs/parameters.md from the declarations: python scripts/reference.py"""

from pathlib import Path

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.catalog import KEYS, variants
from mlstudio.core.parameters import Parameter, parameters_of, spelling

PAGE = Path(__file__).resolve().parents[1] / "docs" / "parameters.md"
HEAD = "| Parameter | Default | Takes | Meaning |\n|---|---|---|---|"
INTRODUCTION = """# Parameters

`scripts/reference.py` writes this page from the declarations. The names are the same in Python and
in `--set NAME=VALUE`; `none`, `true` and `false` are Python's `None`, `True` and `False`.

Every algorithm takes these:
"""


def line(parameter: Parameter, only_for: str = "") -> str:
    conditions = (
        f" Applies when `{name}` is {' or '.join(f'`{spelling(value)}`' for value in values)}."
        for name, values in parameter.when.items()
    )
    meaning = parameter.help + "".join(conditions) + (f" `{only_for}` only." if only_for else "")
    default = spelling(parameter.default)
    return f"| `{parameter.name}` | `{default}` | {parameter.expectation()} | {meaning} |"


def section(key: str) -> str:
    algorithms, common = variants(key), parameters_of(Estimator)
    rows: dict[str, str] = {}
    for algorithm in algorithms:
        for name, parameter in parameters_of(algorithm).items():
            shared = all(name in parameters_of(a) for a in algorithms) and all(
                line(parameters_of(a)[name]) == line(parameter) for a in algorithms
            )
            if name not in common or line(parameter) != line(common[name]):
                rows[line(parameter, "" if shared else algorithm.__name__)] = name
    order = list(dict.fromkeys(rows.values()))
    table = "\n".join([HEAD, *sorted(rows, key=lambda row: order.index(rows[row]))])
    classes = ", ".join(f"`{algorithm.__name__}`" for algorithm in algorithms)
    return f"## {algorithms[0].title} (`{key}`)\n\n{classes}. {algorithms[0].purpose()}\n\n{table}"


def page() -> str:
    common = "\n".join([HEAD, *map(line, parameters_of(Estimator).values())])
    return "\n\n".join([f"{INTRODUCTION}\n{common}", *map(section, KEYS)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
