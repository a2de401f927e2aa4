"""Small nets written as one line for each transition."""

import re

from satura.formats.net import NetBuilder

_KINDS = {"?": "read", "!": "inhibitor", "~": "reset"}


def net(tokens, transitions, capacities=None):
    """`{"t": "a 2*b ?read !inhibitor ~reset -> c"}`. A place is made when it is first named."""
    builder = NetBuilder()

    def place(name):
        if name not in builder.places:
            builder.add_place(name, tokens.get(name, 0), capacity=(capacities or {}).get(name))
        return builder.places[name]

    for name in tokens:
        place(name)
    for name, arcs in transitions.items():
        transition = builder.add_transition(name)
        for kind, side in zip(("input", "output"), arcs.split("->"), strict=True):
            for sign, weight, end in re.findall(r"([?!~]?)(?:(\d+)\*)?(\w+)", side):
                builder.add_arc(_KINDS.get(sign, kind), place(end), transition, int(weight or 1))
    return builder.build()


def philosophers(count):
    """The tokens and the transitions, for a test to add to."""
    tokens, transitions = {}, {}
    for i in range(count):
        left, right = f"fork{i}", f"fork{(i + 1) % count}"
        tokens |= {f"idle{i}": 1, left: 1}
        transitions[f"left{i}"] = f"idle{i} {left} -> waits{i}"
        transitions[f"right{i}"] = f"waits{i} {right} -> eats{i}"
        transitions[f"done{i}"] = f"eats{i} -> idle{i} {left} {right}"
    return tokens, transitions
