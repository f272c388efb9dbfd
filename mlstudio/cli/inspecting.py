"""The commands that describe: a table, and the algorithms."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from mlstudio.cli.options import AsJson, Reading, TableFile, Target, reads_table
from mlstudio.cli.output import print_json, print_table, remark, say
from mlstudio.core.messages import listing, msg
from mlstudio.core.parameters import parameters_of, spelling

if TYPE_CHECKING:
    from mlstudio.data.table import Column


@reads_table
def inspect(
    file: TableFile, reading: Reading, target: Target = None, as_json: AsJson = False
) -> None:
    """Show how a table is read: each column's kind and role, and what was assumed."""
    table = reading.read(file, target)
    columns = [_facts(column) for column in table.columns]
    if as_json:
        summary = {"name": table.name, "rows": len(table), "problem": table.problem}
        rest = {"columns": columns, "notices": list(map(str, table.notices))}
        print_json(summary | {"target": table.target and table.target.name} | rest)
        return
    template = "{name}: {r:# row|# rows}, {c:# column|# columns}, for {problem}"
    say(msg(template, name=table.name, r=len(table), c=len(columns), problem=table.problem))
    rows = ([c["name"], c["kind"], _role(c), c["missing"], _values(c)] for c in columns)
    print_table(["Column", "Kind", "Role", "Missing", "Values"], rows)
    remark(table.notices)


def _facts(column: "Column") -> dict[str, Any]:
    facts = {
        "name": column.name,
        "kind": column.kind,
        "role": column.role,
        "reason": column.reason and str(column.reason),
        "missing": column.values.null_count(),
    }
    if column.kind == "categorical":
        return facts | {"levels": column.levels}
    if column.kind == "text" or not column.values.count():
        return facts
    ends: list[Any] = [column.values.min(), column.values.max()]
    low, high = ends if column.kind == "numeric" else (end.isoformat() for end in ends)
    return facts | {"min": low, "max": high}


def _role(facts: dict[str, Any]) -> str:
    return f"{facts['role']}: {facts['reason']}" if facts["reason"] else facts["role"]


def _values(facts: dict[str, Any]) -> str:
    if "min" not in facts:
        return str(listing(facts.get("levels", ()), most=4))
    style = ".10g" if facts["kind"] == "numeric" else ""
    return f"{facts['min']:{style}} to {facts['max']:{style}}".replace("T00:00:00", "")


def algorithms(
    key: Annotated[str | None, Argument(help="Show this one's parameters.")] = None,
) -> None:
    """List the algorithms, or the parameters of one."""
    from mlstudio.algorithms.catalog import KEYS, variants

    if key is None:
        rows = (
            [k, ", ".join(a.problem for a in variants(k)), variants(k)[0].purpose()] for k in KEYS
        )
        print_table(["Key", "For", "What it does"], rows)
        return
    for algorithm in variants(key):
        say(f"{algorithm.__name__}: {algorithm.purpose()}")
        parameters = parameters_of(algorithm).values()
        rows = ([p.name, spelling(p.default), str(p.expectation()), p.help] for p in parameters)
        print_table(["Parameter", "Default", "Takes", "Meaning"], rows)
        say("")
