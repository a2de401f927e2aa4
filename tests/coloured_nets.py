"""Coloured nets written as nested tuples: their PNML, and a plain token game on them.

A term is `(operator, operand...)` with PNML's names, a variable's id, a colour's id or a number.
"""

import itertools
import operator
from collections import Counter
from dataclasses import dataclass, field

from reading import load_text

SYMMETRIC = "http://www.pnml.org/version-2009/grammar/symmetricnet"

_FUNCTIONS = {
    "and": lambda *truths: all(truths),
    "or": lambda *truths: any(truths),
    "not": operator.not_,
    "imply": lambda premise, conclusion: conclusion or not premise,
    "equality": operator.eq,
    "inequality": operator.ne,
    "addition": operator.add,
    "subtraction": operator.sub,
    "mult": operator.mul,
    "div": operator.floordiv,
    "mod": operator.mod,
    "cardinality": Counter.total,
    "cardinalityof": lambda bag, colour: bag[colour],
    "contains": operator.ge,
    "add": lambda *bags: sum(bags, Counter()),
    "subtract": lambda first, *rest: first - sum(rest, Counter()),
    "numberof": lambda count, colour: _times(count, _bag(colour)),
    "scalarproduct": lambda count, bag: _times(count, bag),
}
_ORDERS = {
    **dict.fromkeys(("lessthan", "lt", "ltp"), operator.lt),
    **dict.fromkeys(("lessthanorequal", "leq"), operator.le),
    **dict.fromkeys(("greaterthan", "gt", "gtp"), operator.gt),
    **dict.fromkeys(("greaterthanorequal", "geq"), operator.ge),
}


def _bag(value):
    return value if isinstance(value, Counter) else Counter([value])


def _times(count, bag):
    return +Counter({colour: count * each for colour, each in bag.items()})


def label(name, structure):
    return f"<{name}><text>ignored</text><structure>{structure}</structure></{name}>"


def user_sort(id):
    return f'<usersort declaration="{id}"/>'


@dataclass
class Net:
    """A sort is a list of colours, a range, a tuple of sorts' ids, "bool" or "dot"."""

    sorts: dict
    variables: dict = field(default_factory=dict)  # id -> sort
    places: dict = field(default_factory=dict)  # id -> sort, marking
    transitions: dict = field(default_factory=dict)  # id -> guard
    arcs: list = field(default_factory=list)  # source, target, term, and a type if it has one
    partitions: dict = field(default_factory=dict)  # id -> sort, {element: colours}
    declarations: str = ""  # further ones, as XML

    def load(self, folder):
        return load_text(folder / "net.pnml", self.pnml())

    def pnml(self):
        """One node or declaration a line."""
        lines = [f'<pnml><net id="n" type="{SYMMETRIC}"><page id="page">']
        for id, (sort, marking) in self.places.items():
            labels = label("type", user_sort(sort)) + self._label("hlinitialMarking", marking)
            lines.append(f'<place id="{id}">{labels}</place>')
        for id, guard in self.transitions.items():
            lines.append(f'<transition id="{id}">{self._label("condition", guard)}</transition>')
        for number, (source, target, term, *kind) in enumerate(self.arcs):
            labels = self._label("hlinscription", term)
            labels += f'<type value="{kind[0]}"/>' if kind else ""
            lines.append(
                f'<arc id="arc{number}" source="{source}" target="{target}">{labels}</arc>'
            )
        lines.append("</page><declaration><structure><declarations>")
        for id, sort in self.variables.items():
            lines.append(f'<variabledecl id="{id}" name="{id}">{user_sort(sort)}</variabledecl>')
        for id, sort in self.sorts.items():
            lines.append(f'<namedsort id="{id}" name="{id}">{self._sort(sort)}</namedsort>')
        for id, (sort, elements) in self.partitions.items():
            lines.append(f'<partition id="{id}" name="{id}">{user_sort(sort)}')
            for name, members in elements.items():
                terms = "".join(map(self.xml, members))
                lines.append(f'<partitionelement id="{name}">{terms}</partitionelement>')
            lines.append("</partition>")
        ending = "</declarations></structure></declaration></net></pnml>"
        return "\n".join([*lines, self.declarations + ending])

    def _label(self, name, term):
        return "" if term is None else label(name, self.xml(term))

    def _sort(self, sort):
        if isinstance(sort, range):
            return f'<finiteintrange start="{sort.start}" end="{sort.stop - 1}"/>'
        if isinstance(sort, tuple):
            return f"<productsort>{''.join(map(user_sort, sort))}</productsort>"
        if isinstance(sort, list):
            constants = "".join(f'<feconstant id="{id}" name="{id}"/>' for id in sort)
            return f"<cyclicenumeration>{constants}</cyclicenumeration>"
        return f"<{sort}/>"

    def xml(self, term):
        match term:
            case bool():
                return f'<booleanconstant value="{str(term).lower()}"/>'
            case int():
                return f'<numberconstant value="{term}"><integer/></numberconstant>'
            case str() if term.startswith("<"):
                return term
            case str() if term in self.variables:
                return f'<variable refvariable="{term}"/>'
            case str():
                return f'<useroperator declaration="{term}"/>'
            case ("all" | "empty" as name, sort):
                return f"<{name}>{user_sort(sort)}</{name}>"
            case ("in", sort, value):
                name = "finiteintrangeconstant"
                return f'<{name} value="{value}">{self._sort(self.sorts[sort])}</{name}>'
            case ("successor" | "predecessor" as name, _, operand):
                return self._applied(name, "", [operand])
            case ("partitionelementof" as name, partition, operand):
                return self._applied(name, f' refpartition="{partition}"', [operand])
            case ("call", id, *operands):
                return self._applied("useroperator", f' declaration="{id}"', operands)
        return self._applied(term[0], "", term[1:])

    def _applied(self, name, attributes, operands):
        subterms = "".join(f"<subterm>{self.xml(operand)}</subterm>" for operand in operands)
        return f"<{name}{attributes}>{subterms}</{name}>"

    def colours(self, id):
        if id in self.partitions:
            return list(self.partitions[id][1])
        sort = self.sorts[id]
        if isinstance(sort, tuple):
            return list(itertools.product(*map(self.colours, sort)))
        return [()] if sort == "dot" else [False, True] if sort == "bool" else list(sort)

    def value(self, term, binding):
        match term:
            case int() | str():
                return binding.get(term, term)
            case ("dotconstant",):
                return ()
            case ("in", _, value):
                return value
            case ("all", sort):
                return Counter(self.colours(sort))
            case ("empty", _):
                return Counter()
            case ("successor" | "predecessor" as name, sort, operand):
                colours = self.colours(sort)
                at = colours.index(self.value(operand, binding)) + (name == "successor" or -1)
                return colours[at % len(colours)]
            case ("partitionelementof", partition, operand):
                colour, elements = self.value(operand, binding), self.partitions[partition][1]
                return next(name for name, members in elements.items() if colour in members)
        name, values = term[0], [self.value(operand, binding) for operand in term[1:]]
        if name in _ORDERS:
            return _ORDERS[name](*map(self._rank, values))
        if name != "tuple":
            return _FUNCTIONS[name](*values)
        if not any(isinstance(value, Counter) for value in values):
            return tuple(values)
        tokens = (_bag(value).elements() for value in values)
        return Counter(itertools.product(*tokens))

    def _rank(self, value):
        if not isinstance(value, str):
            return value
        sorts = map(self.colours, [*self.sorts, *self.partitions])
        return next(colours.index(value) for colours in sorts if value in colours)

    def tokens(self, place, term, binding):
        """By the name of the unfolded place."""
        bag = Counter() if term is None else _bag(self.value(term, binding))
        names = {colour: "".join(f"[{word}]" for word in _words(colour)) for colour in bag}
        return Counter({place + names[colour]: count for colour, count in bag.items()})

    def initial(self):
        markings = (self.tokens(id, term, {}) for id, (_, term) in self.places.items())
        return sum(markings, Counter())

    def bindings(self):
        """Every one that passes its guard, by name: what it takes, gives, reads and forbids."""
        found = {}
        for id, guard in self.transitions.items():
            arcs = [arc for arc in self.arcs if id in arc[:2]]
            mentioned = set(_leaves((guard, *(arc[2] for arc in arcs))))
            names = [name for name in self.variables if name in mentioned]
            for values in itertools.product(*(self.colours(self.variables[n]) for n in names)):
                binding = dict(zip(names, values, strict=True))
                if guard is None or self.value(guard, binding):
                    found[id + _binding_text(binding)] = self._rule(id, arcs, binding)
        return found

    def _rule(self, id, arcs, binding):
        rule = {"takes": Counter(), "gives": Counter(), "read": [], "inhibitor": []}
        for source, target, term, *kind in arcs:
            tokens = self.tokens(target if source == id else source, term, binding)
            if kind:
                rule[kind[0]].append(tokens)
            else:
                rule["gives" if source == id else "takes"] += tokens
        return rule


def successor(rule, marking):
    """The marking after a binding fires, or None if it cannot."""
    if not all(marking >= tokens for tokens in (rule["takes"], *rule["read"])):
        return None
    if any(marking[place] >= count for bag in rule["inhibitor"] for place, count in bag.items()):
        return None
    return marking - rule["takes"] + rule["gives"]


def _leaves(tree):
    return [leaf for part in tree for leaf in _leaves(part)] if type(tree) is tuple else [tree]


def _words(colour):
    return [str(leaf).lower() if isinstance(leaf, bool) else str(leaf) for leaf in _leaves(colour)]


def _binding_text(binding):
    parts = [
        f"{name}.{at}={word}" if len(words) > 1 else f"{name}={word}"
        for name, colour in binding.items()
        for words in [_words(colour)]
        for at, word in enumerate(words, 1)
    ]
    return f"[{','.join(parts)}]" if parts else ""
