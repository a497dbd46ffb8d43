"""The order in which to visit code, and its loops. A wrong graph costs time, never soundness."""

from __future__ import annotations

from typing import NamedTuple

from verif.asm.program import Instruction, Program, Reg
from verif.models.instructions import INSTRUCTIONS

DEEPEST_CALL = 16


class Node(NamedTuple):
    """An instruction within a chain of calls, so that a function that is called twice does not look like a loop."""

    address: int
    returns: tuple[int, ...] = ()

    def to(self, address: int) -> Node:
        """Where a jump from here leads."""
        return Node(address, self.returns[:-1] if self.returns[-1:] == (address,) else self.returns)


class Loop:
    """`body` starts with the head, and otherwise has each node or inner loop after all that lead to it."""

    def __init__(self, head: Node, body: list[Node | Loop], nodes: set[Node]) -> None:
        self.head, self.body, self.nodes = head, body, nodes


class Graph:
    def __init__(self, program: Program, entry: Node) -> None:
        self._program = program
        self._labels: dict[int, dict[int, None]] = {}  # for each register, the code addresses that it is set to
        self.successors: dict[Node, list[Node]] = {}
        while self._explore(entry):
            pass
        self.order = self._ordered([entry], set(self.successors))

    def has_inner_loop(self, loop: Loop) -> bool:
        return any(isinstance(item, Loop) or _flow(self._program.code[item.address]) == "repeat" for item in loop.body)

    def _explore(self, entry: Node) -> bool:
        """Find every node. Returns whether an indirect jump may have gained targets meanwhile."""
        known = sum(map(len, self._labels.values()))
        self.successors, stack = {}, [entry]
        while stack:
            node = stack.pop()
            if node not in self.successors and node.address in self._program.code:
                self.successors[node] = self._following(node)
                stack += self.successors[node]
        return known != sum(map(len, self._labels.values()))

    def _following(self, node: Node) -> list[Node]:
        code = self._program.code
        bundle = code[node.address]
        after = node.address + 4 * len(bundle)
        flow, operands = _flow(bundle), bundle[0].operands
        first, last = (operands[0], operands[-1]) if operands else (None, None)
        if flow == "exit":
            return []
        if flow == "indirect" and isinstance(first, Reg):
            back = node.returns[-1:]
            labels = self._labels.get(first.slot, {}) | self._computed_targets(node.address, first)
            linked = back and any(call[0].operands[:1] == (first,) for call in self._bundles_before(back[0]))
            return [node.to(address) for address in (back if linked or not labels else labels)]
        if not isinstance(last, int):
            return [Node(after, node.returns)]
        if flow == "call":
            return [Node(last, (*node.returns, after))] if len(node.returns) < DEEPEST_CALL else []
        if flow == "next" and len(operands) == 2 and isinstance(first, Reg) and last in code:
            self._labels.setdefault(first.slot, {})[last] = None
        following = [] if flow == "jump" else [Node(after + 8 * (last + 1) * (flow == "repeat"), node.returns)]
        return following + [node.to(last)] * (flow in ("jump", "branch"))

    def _computed_targets(self, address: int, register: Reg) -> dict[int, None]:
        """If a distance was just added to a label, as in a jump into an unrolled body: the straight code round it."""
        code = self._program.code
        targets: dict[int, None] = {}
        recent = [code[before][0] for before in range(address - 16, address, 4) if before in code]
        sums = [each.operands for each in recent if each.mnemonic in ("add", "sub") and each.operands[0] == register]
        for source in [operand for operands in sums for operand in operands[1:] if isinstance(operand, Reg)]:
            for label in self._labels.get(source.slot, ()):
                start = label
                while (earlier := self._bundles_before(start)) and _flow(earlier[0]) == "next":
                    start -= 4 * len(earlier[0])
                while start in code:
                    targets[start] = None
                    if _flow(code[start]) != "next":
                        break
                    start += 4 * len(code[start])
        return targets

    def _bundles_before(self, address: int) -> list[tuple[Instruction, ...]]:
        code = self._program.code
        return [code[address - 4 * length] for length in (1, 2) if len(code.get(address - 4 * length, ())) == length]

    def _ordered(self, starts: list[Node], nodes: set[Node]) -> list[Node | Loop]:
        """Tarjan's components of `nodes`, each loop taken apart again without its head."""
        numbers: dict[Node, int] = {}
        stack: list[Node] = []
        order: list[Node | Loop] = []

        def visit(node: Node) -> int:
            lowest = numbers[node] = depth = len(stack)
            stack.append(node)
            for successor in self.successors[node]:
                if successor in nodes:
                    lowest = min(lowest, numbers[successor] if successor in numbers else visit(successor))
            if lowest == depth:
                members = set(stack[depth:])
                del stack[depth:]
                numbers.update(dict.fromkeys(members, len(nodes)))
                if len(members) > 1 or node in self.successors[node]:
                    order.append(Loop(node, [node, *self._ordered(self.successors[node], members - {node})], members))
                else:
                    order.append(node)
            return lowest

        for start in starts:
            if start in nodes and start not in numbers:
                visit(start)
        return order[::-1]


def _flow(bundle: tuple[Instruction, ...]) -> str:
    definition = INSTRUCTIONS.get(bundle[0].mnemonic)
    return definition.flow if definition else "next"
