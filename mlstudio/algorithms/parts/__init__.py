"""The solvers and base classes that the algorithms are built from."""
