"""The list of Explain pages. The tab offers those that suit the model, in this order."""

from typing import Any

from mlstudio.gui.explain.page import Page

PAGES: tuple[type[Page[Any]], ...] = ()
