"""Limits that the tile sets on what the host can ask of a vertex."""

from verif.models.target import IPU2
from verif.spec import Bound

MEMORY = IPU2.memory_end - IPU2.memory_start
ROOM = MEMORY - 4096  # for tensors, beside the stacks, the vertex state and the code
ROWS = Bound(1, 4095, "far more than the host gives one vertex")
INTERLEAVED = IPU2.memory_end - IPU2.interleaved_start - 32  # for a tensor that must lie there, with its over-read
APART = 304 << 10  # for each of two tensors in different memory elements: the most even cut between elements
