"""The working's listings as tables of figures."""

from mlstudio.gui.explain.figures import Figures
from mlstudio.workflow.explain.tree_report import Listing, decimals_for


def figures_of(listing: Listing, decimals: int = 3, stretch: int = 0) -> Figures:
    """A column of numbers has the same decimals throughout; the column of merit has bars."""
    largest = {
        j: max(numbers)
        for j, cells in enumerate(zip(*listing.lines, strict=True))
        if (numbers := [abs(c) for c in cells if isinstance(c, float) and c == c])
    }
    return Figures(
        listing.titles,
        listing.lines,
        {j: decimals_for(size, decimals) for j, size in largest.items()}
        | dict.fromkeys(listing.rates, ".1%"),
        {j: size for j, size in largest.items() if j == listing.merit},
        () if listing.best is None else (listing.best,),
        stretch=stretch,
    )
