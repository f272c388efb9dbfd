"""The list of Explain pages. The tab offers those that suit the model, in this order."""

from typing import Any

from mlstudio.gui.explain.bayes.dependence_page import DependencePage
from mlstudio.gui.explain.bayes.factors_page import FactorsPage
from mlstudio.gui.explain.bayes.tables_page import TablesPage
from mlstudio.gui.explain.clusters.clusters_page import ClustersPage
from mlstudio.gui.explain.clusters.dendrogram_page import DendrogramPage
from mlstudio.gui.explain.clusters.elbow_page import ElbowPage
from mlstudio.gui.explain.clusters.matrix_page import MatrixPage
from mlstudio.gui.explain.clusters.radius_page import RadiusPage
from mlstudio.gui.explain.genetic.evolution_page import EvolutionPage
from mlstudio.gui.explain.linear.coefficients_page import CoefficientsPage
from mlstudio.gui.explain.linear.descent_page import DescentPage
from mlstudio.gui.explain.linear.margin_page import MarginPage
from mlstudio.gui.explain.linear.penalty_page import PenaltyPage
from mlstudio.gui.explain.linear.residuals_page import ResidualsPage
from mlstudio.gui.explain.neighbours.cells_page import CellsPage
from mlstudio.gui.explain.neighbours.error_page import ErrorPage
from mlstudio.gui.explain.neighbours.votes_page import VotesPage
from mlstudio.gui.explain.networks.network_page import NetworkPage
from mlstudio.gui.explain.networks.trials_page import TrialsPage
from mlstudio.gui.explain.page import Page
from mlstudio.gui.explain.prototypes_page import PrototypesPage
from mlstudio.gui.explain.trees.importances_page import ImportancesPage
from mlstudio.gui.explain.trees.members_page import MembersPage
from mlstudio.gui.explain.trees.rules_page import RulesPage
from mlstudio.gui.explain.trees.size_page import SizePage
from mlstudio.gui.explain.trees.tree_page import TreePage

PAGES: tuple[type[Page[Any]], ...] = (
    MembersPage,
    TreePage,
    RulesPage,
    SizePage,
    ImportancesPage,
    NetworkPage,
    TrialsPage,
    VotesPage,
    ErrorPage,
    CellsPage,
    DendrogramPage,
    MatrixPage,
    ClustersPage,
    ElbowPage,
    RadiusPage,
    TablesPage,
    FactorsPage,
    DependencePage,
    MarginPage,
    CoefficientsPage,
    PenaltyPage,
    ResidualsPage,
    DescentPage,
    PrototypesPage,
    EvolutionPage,
)
