"""The samples and shapes of the start page. This module imports nothing heavy."""

from dataclasses import dataclass
from importlib import resources
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlstudio.data.table import Table


@dataclass(frozen=True)
class Sample:
    """A bundled table. resources/samples/CREDITS.md names the sources."""

    file: str
    title: str
    blurb: str
    target: str | None
    preview: tuple[str, str]
    """The columns of its thumbnail."""

    def load(self) -> "Table":
        from dataclasses import replace

        from mlstudio.data.reading import read_table

        with resources.as_file(
            resources.files("mlstudio.resources") / "samples" / self.file
        ) as path:
            table = read_table(path, target=self.target)
        return replace(table.with_target(self.target), name=self.title)


SAMPLES = (
    Sample(
        "penguins.csv",
        "Penguins",
        "3 species, with gaps",
        "species",
        ("bill length", "flipper length"),
    ),
    Sample("iris.csv", "Iris", "The classic 3 flowers", "species", ("petal length", "sepal width")),
    Sample("wine.csv", "Wine", "3 cultivars, 13 features", "cultivar", ("alcohol", "flavanoids")),
    Sample("diabetes.csv", "Diabetes", "Predict a number", "progression", ("bmi", "progression")),
    Sample("shoppers.csv", "Shoppers", "Find the groups", None, ("income", "spending")),
    Sample("tic_tac_toe.csv", "Tic-tac-toe", "Only categories", "winner", ("centre", "top left")),
)

SHAPE_TITLES = {
    "blobs": "Blobs",
    "moons": "Moons",
    "circles": "Circles",
    "spirals": "Spirals",
    "xor": "XOR",
    "line": "Line",
    "sine": "Sine",
}
