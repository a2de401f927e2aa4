"""Small random Promela programs whose processes run for ever, so that liveness is at stake."""

from promela_programs import Generator


class LoopingGenerator(Generator):
    def __init__(self, seed, without=()):
        super().__init__(seed)
        self.features -= {"goto", "run", "declare", "loops", "remote", *without}

    def variable(self):
        return self.one("x", "x", "y", "z")

    def byte(self):
        return self.one("x", "y")

    def action(self):
        return self.one(*[f"{self.variable()} = {self.value()}"] * 3, "z++", "bump(x)", "skip")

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
        return f"{heading} {{\ndo\n{body}\nod\n}}\n"

    def formula(self, depth=2):
        p, q = super().formula(0), super().formula(0)
        return self.one(f"[]<>{p}", f"<>{p}", f"[]({p} -> <>{q})", f"([]<>{p}) -> ([]<>{q})")


def looping_program(seed, without=()):
    return LoopingGenerator(seed, without).program()
