"""The linear program that proposes the value of an implicit place."""

from fractions import Fraction

from satura.kernel.core.meter import Meter
from satura.model.syntax import opposite
from satura.structure.counting.equations import Affine, Rational
from satura.structure.equation.linear_program import LinearProgram, UpperBound
from satura.structure.reduction.net import MutableNet

_NOISE = 1e-7
_LARGEST_DENOMINATOR = 10_000


class ImplicitProgram:
    """A linear program over the P-flows that have one negative coefficient, which is -1.

    Each place has a column for its coefficient, and the next for its being the negative one.
    """

    def __init__(self, net: MutableNet, meter: Meter) -> None:
        self._net = net
        usable = [p for p in net.tokens if not any(a.resets for a in net.at_place[p].values())]
        self._columns = columns = {place: 2 * number for number, place in enumerate(usable)}
        self._program = program = LinearProgram([1.0, 0.0] * len(usable), meter)
        program.limit(tuple((column + 1, 1) for column in columns.values()), UpperBound(1))
        for arcs in net.at_transition.values():
            changes = sorted(
                (columns[p], a.amount) for p, a in arcs.items() if a.amount and p in columns
            )
            if terms := tuple(t for c, n in changes for t in ((c, n), (c + 1, -n))):
                program.limit(terms, UpperBound(0))
                program.limit(opposite(terms), UpperBound(0))

    def exclude(self, place: int) -> None:
        self._program.limit(((self._columns.pop(place), 1),), UpperBound(0))

    def value_of(self, place: int) -> Affine | None:
        net, program, columns = self._net, self._program, self._columns
        mark = program.mark()
        program.limit(((columns[place], 1),), UpperBound(0))
        program.limit(((columns[place] + 1, -1),), UpperBound(-1))
        for transition, arc in net.at_place[place].items():
            if arc.low > 0:
                surplus = {columns[p]: n for p, n in net.tokens.items() if n and p in columns}
                for other, theirs in net.at_transition[transition].items():
                    if other in columns:
                        surplus[columns[other]] = net.tokens[other] - theirs.low
                terms = tuple(sorted(term for term in surplus.items() if term[1]))
                if terms:
                    program.limit(terms, UpperBound(net.tokens[place] - arc.low))
        try:
            solution = program.propose()
        finally:
            program.undo(mark)
        if solution is None:
            return None
        multiples = {
            other: _rational(solution[column])
            for other, column in columns.items()
            if solution[column] > _NOISE and other != place
        }
        given = sum(weight * net.tokens[other] for other, weight in multiples.items())
        return Affine(tuple(multiples.items()), net.tokens[place] - given)


def _rational(number: float) -> Rational:
    near = Fraction(number).limit_denominator(_LARGEST_DENOMINATOR)
    return near.numerator if near.denominator == 1 else near
