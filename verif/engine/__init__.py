"""Symbolic execution of a program on the tile model."""
