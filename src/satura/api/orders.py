"""The comparison of variable orders that `satura` exports."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from satura.api.functions import _Driver, _require_model, _texts
from satura.engines.options import GivenOrder, Options
from satura.model.results import OrderResult
from satura.model.system import Model
from satura.runtime.supervisor import make_budget


class OrderResults(list[OrderResult]):
    """What `compare_orders` returns: a list that a notebook shows as a table, with a plot."""

    def to_pandas(self) -> Any:
        """The rows of `orders --csv`, as a `pandas.DataFrame`."""
        from satura.model.frames import data_frame
        from satura.report.orders import order_records

        return data_frame(order_records(self))

    def __str__(self) -> str:
        from satura.report.orders import order_lines

        return "\n".join(order_lines(self, self._best()))

    def _repr_html_(self) -> str:
        from satura.report.notebook import fragment
        from satura.report.orders import orders_section

        return fragment(orders_section("", self, self._best(), ()).blocks)

    def _best(self) -> OrderResult | None:
        from satura.report.study import case_of

        if len({*map(case_of, self)}) != 1:
            return None
        return min(filter(None, self), key=lambda row: (row.cost, row.final_nodes), default=None)


def compare_orders(
    model: Model | Iterable[Model],
    orders: GivenOrder | Iterable[GivenOrder] | Mapping[str, GivenOrder] = (),
    *,
    formulas: str | Iterable[str] = (),
    seeds: int = 1,
    timeout_each: float | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
    jobs: int | None = None,
    strategy: str = "saturation",
    grouping: str = "auto",
) -> OrderResults:
    """Build the state space of each model under each order: one result each, in that order.

    An order is a name, a file, a list of levels, or a function from the Model to such a list.
    With none given, compare a standard selection. A mapping gives each order a label.
    """
    from satura.tasks.orders.study import Study
    from satura.tasks.orders.task import Comparison

    is_several = isinstance(model, Iterable) and not isinstance(model, str)
    models: list[Any] = [*model] if is_several else [model]  # type: ignore[misc]
    for each in models or [None]:
        _require_model(each)
    comparison = Comparison(
        orders=_by_label(orders, models[0]),
        options=Options(strategy=strategy, grouping=grouping, jobs=jobs),
        formulas=_texts(formulas),
        seeds=seeds,
        timeout_each=timeout_each,
    )
    study, driver = Study(models, comparison), _Driver(make_budget(timeout, max_memory))
    return OrderResults(study.rows(driver.wait(lambda: study.run(driver.budget, driver.load))))


def _by_label(orders: Any, model: Model) -> dict[str, GivenOrder]:
    from satura.tasks.orders.task import labelled

    if isinstance(orders, Mapping):
        return {str(label): given for label, given in orders.items()} or labelled(())
    if isinstance(orders, str | PathLike) or callable(orders):
        return labelled([orders])
    orders = list(orders)
    return labelled([orders] if _is_one_order(orders, model) else orders)


def _is_one_order(items: list[Any], model: Model) -> bool:
    """Whether the items are levels, which together name each variable once, and not orders."""
    from satura.engines.exploration.given_order import is_heuristic
    from satura.model.system import Variable

    names = [n for item in items for n in (item if isinstance(item, list | tuple) else [item])]
    known = {word for variable in model.variables for word in (variable.id, variable.name)}
    return (
        len(items) > 1
        and len(names) == len(model.variables)
        and all(isinstance(n, Variable) or (isinstance(n, str) and n in known) for n in names)
        and not all(isinstance(item, str) and is_heuristic(item) for item in items)
    )
