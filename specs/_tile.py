"""Limits that the tile sets on what the host can ask of a vertex."""

from verif.models.target import IPU2

MEMORY = IPU2.memory_end - IPU2.memory_start
ROOM = MEMORY - 4096  # for tensors, beside the stacks, the vertex state and the code
