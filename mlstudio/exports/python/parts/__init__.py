"""The code of exported files. It imports only NumPy, the standard library and itself.

A file gets the top-level definitions that its model needs, so their names differ across modules.
Annotations are never strings, with which a dataclass fails in a module that was loaded by path.
"""
