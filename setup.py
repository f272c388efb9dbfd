"""The packages are found here, since pyproject.toml cannot add resources/ to a search."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["mlstudio", "mlstudio.*"]), "mlstudio.resources"])
