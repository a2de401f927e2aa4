"""Small random Promela programs whose processes run for ever, so that liveness is at stake."""

from promela_programs import Generator


class LoopingGenerator(Generator):
    def __init__(self, seed, meeting, without):
        super().__init__(seed)
        self.is_meeting = meeting
        if meeting:
            self.features = self.features - {"priority"} | {"rendezvous"}
        self.features -= {"goto", "run", "declare", "loops", "remote", *without}

    def variable(self):
        return self.one("x", "x", "y", "z")

    def byte(self):
        return self.one("x", "y")

    def action(self):
        return self.one(*[f"{self.variable()} = {self.value()}"] * 3, "z++", "skip")

    def simple(self):
        send = f"r[0]!{self.one(0, 1)}"
        meetings = [send, "r[0]?x", "r[0]?_", f"atomic {{ {self.comparison()}; {send} }}"]
        return self.one(*[super().simple] * 3, *meetings * self.is_meeting)

    def proctype(self, heading, inside):
        if "priority" in self.features:
            heading += f" priority {self.one(1, 1, 2)}"
        if "provided" in self.features and self.random.random() < 0.3:
            heading += f" provided ({self.comparison()})"
        options = []
        for _ in range(self.random.randint(1, 2)):
            label = self.fresh(self.one("L", "progress", "accept"))
            options.append(f":: {self.simple()}; {label}: {self.statement(1, frozenset())}")
        if self.random.random() < 0.2:
            options.append(f":: {self.condition()} -> break")
        body = "\n".join(options)
        return f"{heading} {{\nbyte k;\ndo\n{body}\nod\n}}\n"

    def formula(self):
        p, q = super().formula(0), super().formula(0)
        return self.one(f"[]<>{p}", f"<>{p}", f"[]({p} -> <>{q})", f"([]<>{p}) -> ([]<>{q})")


def looping_program(seed, *, meeting=False, without=()):
    """With `meeting`, it has many rendezvous."""
    return LoopingGenerator(seed, meeting, without).program()
