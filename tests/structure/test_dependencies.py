from satura.model.expressions import Assign, compare, increase
from satura.model.system import Event, Model, Variable
from satura.structure.dependencies import dependency_graph


def test_edges_lead_from_what_is_tested_to_what_is_changed():
    variables = tuple(Variable(f"p{i}", "same name") for i in range(5))
    guard = (compare(0, ">=", 1), compare(1, "<=", 0))
    move = Event("t", "move", guard, (increase(0, -1), increase(2, 1), Assign(3, 0)))
    graph = dependency_graph(Model("net", variables, (move,)))
    assert set(graph.predecessors(("event", 0))) == {("variable", 0), ("variable", 1)}
    assert set(graph.successors(("event", 0))) == {("variable", v) for v in (0, 2, 3)}
    assert graph.degree["variable", 4] == 0
    assert graph.nodes["event", 0]["label"] == "move"
