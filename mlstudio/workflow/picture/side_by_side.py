"""The model of any run, made to take the rows that are on screen."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import listing, msg
from mlstudio.core.steps import finish
from mlstudio.data.dataset import Dataset
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.stage import Stage


def drawable(
    stage: Stage, estimator: Estimator, features: Collection[str], model: FittedModel | None
) -> FittedModel:
    """The run's own model if it was kept and still suits the rows. Otherwise it is fitted again."""
    data, present = stage.training, {column.name for column in stage.staging.table.features}
    if estimator.problem != data.problem:
        raise InputError(msg("This run is of another kind than the one on the Model tab."))
    if lacking := [name for name in features if name not in present]:
        template = "This run used {names}. Make them features again to see it."
        raise InputError(msg(template, names=listing(lacking)))
    places = {feature: j for j, feature in enumerate(data.features)}
    if model is None or model.target != data.target or not places.keys() >= {*model.features}:
        unused = present - {*features}
        columns = [j for feature, j in places.items() if feature.name not in unused]
        model = finish(estimator.training(_narrowed(data, columns)))
    source = np.array([places[feature] for feature in model.features], np.int32)
    encoding = replace(model.encoding, features=data.features, source=source[model.encoding.source])
    return replace(model, encoding=encoding)


def _narrowed(data: Dataset, columns: list[int]) -> Dataset:
    if len(columns) == len(data.features):
        return data
    validation = None if data.validation is None else _narrowed(data.validation, columns)
    features = tuple(data.features[j] for j in columns)
    return replace(data, X=data.X.take(columns, axis=1), features=features, validation=validation)
