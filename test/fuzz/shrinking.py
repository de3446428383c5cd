"""Makes a failing kernel smaller. A build is slow to start, so each one tries many edits."""

from dataclasses import replace

from fuzz.generator import Case
from fuzz.program import kernel_text
from fuzz.reference import Undefined, expect
from fuzz.tree import SCALAR, Expression, constant, walk

_EDITS_IN_A_BUILD = 32
_MOST_PASSES = 5


def shrink(case, failure, judge):
    """`judge` gives a `Failure` or None for each of a list of cases. Returns a case and its failure."""
    tried = set()

    def still_failing(attempts):
        """Of the lists of edits, those after which the kernel fails in the same way."""
        chosen = []
        for edits in attempts:
            kernel = _edited(case.kernel, dict(edits))
            text = kernel_text(kernel)
            if text not in tried and len(chosen) < _EDITS_IN_A_BUILD:
                tried.add(text)
                try:
                    chosen.append((edits, Case(kernel, expect(kernel))))
                except Undefined:
                    continue
        verdicts = judge([candidate for _, candidate in chosen]) if chosen else []
        results = zip(chosen, verdicts, strict=True)
        return [
            (*attempt, verdict) for attempt, verdict in results if verdict and verdict.kind == failure.kind
        ]

    for _ in range(_MOST_PASSES):
        count = len(tried)
        singles = still_failing([edit] for edit in _edits(case.kernel))
        harmless = [edits[0] for edits, _, _ in singles]
        together = still_failing(harmless[:end] for end in range(len(harmless), 1, -1))
        if singles:
            _, case, failure = min(singles + together, key=lambda result: _size(result[1].kernel))
        if len(tried) == count:
            break
    return case, failure


def _size(kernel):
    return len(kernel_text(kernel))


def _edits(kernel):
    """Pairs of a node's identity and what takes its place, with those that save most first."""
    edits = [(id(node), other) for node in _editable(kernel.body) for other in _simpler(node)]
    sizes = [_size(_edited(kernel, dict([edit]))) for edit in edits]
    ordered = sorted(zip(sizes, edits, strict=True), key=lambda pair: pair[0])
    return [edit for size, edit in ordered if size < _size(kernel)]


def _editable(nodes):
    for node in nodes:
        yield node
        for children in (node.operands * node.shrinks, *node.bodies):
            yield from _editable(children)


def _simpler(node):
    """An expression gives way to another, and a statement to a list of them."""
    if not isinstance(node, Expression):
        return [(), *node.bodies]
    alike = [part for part in walk(node) if (part.element, part.length) == (node.element, node.length)]
    return [*alike[1:3], constant(node.element, node.length, [0 if node.length == SCALAR else 1])]


def _edited(kernel, edits):
    def rebuilt(node):
        operands = tuple(map(expression, node.operands)) if node.shrinks else node.operands
        bodies = {"bodies": tuple(map(block, node.bodies))} if node.bodies else {}
        return replace(node, operands=operands, **bodies)

    def expression(node):
        return expression(edits[id(node)]) if id(node) in edits else rebuilt(node)

    def block(nodes):
        return tuple(
            new
            for node in nodes
            for new in (block(edits[id(node)]) if id(node) in edits else [rebuilt(node)])
        )

    return replace(kernel, body=block(kernel.body))
