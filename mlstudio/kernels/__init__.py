"""Numba code: free functions over arrays, and the runtime that compiles and launches them."""
