"""Models and answers as a page, for a notebook or a file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satura.model.info import Info
from satura.model.results import Result
from satura.model.system import Model
from satura.model.trace import Trace

if TYPE_CHECKING:
    from satura.model.syntax import Property, Query
    from satura.report.sections import Section

_FRAME_STYLE = "width: 100%; height: 720px; border: 0; resize: vertical"


class View:
    """A finished page. A notebook shows it when it is the value of a cell."""

    def __init__(self, html: str, sources: Sequence[Path] = ()) -> None:
        self.html = html
        self._sources = sources

    def save(self, path: str | PathLike[str]) -> None:
        from satura.report.files import require_writable, write_whole

        require_writable(Path(path), self._sources)
        write_whole(Path(path), self.html)

    def _repr_html_(self) -> str:
        """The frame keeps the page's style and keys apart from the notebook's."""
        from html import escape

        attributes = f'title="Satura" sandbox="allow-scripts" style="{_FRAME_STYLE}"'
        return f'<iframe {attributes} srcdoc="{escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return "<View: show it in a notebook, or save it as a .html file>"


class Results(list[Result]):
    """What `check` returns: a list that a notebook shows as a page."""

    def __init__(self, results: list[Result], model: Model, asked: Sequence[Property]) -> None:
        super().__init__(results)
        self._model = model
        self._asked = list(zip(results, asked, strict=False))

    def __bool__(self) -> bool:
        """Whether every result is true. A plain list would pass `assert` though one fails."""
        return len(self) > 0 and all(self)

    def query_of(self, result: Result) -> Query | None:
        return next((asked.query for own, asked in self._asked if own is result), None)

    def to_pandas(self) -> Any:
        """A row for each result, as a `pandas.DataFrame`."""
        from satura.model.frames import data_frame

        return data_frame(
            {f.name: getattr(result, f.name) for f in fields(result)} for result in self
        )

    def _repr_html_(self) -> str:
        return Model._as_html(self._model, self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is a plain list, which does not carry the model."""
        return list, (list(self),)


def section_for(model: Model, shown: Iterable[Result] | Result | Trace | Info) -> Section:
    from satura.report.info import info_topics
    from satura.report.sections import Section, Verdict, facts

    if isinstance(shown, Info):
        return facts("Description", info_topics(shown, model))
    if isinstance(shown, Trace):
        return Section("A run", shown)
    results = []
    for result in shown if isinstance(shown, Iterable) else [shown]:  # it may be a huge set
        if not isinstance(result, Result):
            raise TypeError(f"expected results, a Trace or an Info, not {type(result).__name__}")
        results.append(result)
    query_of = shown.query_of if isinstance(shown, Results) else lambda _: None
    return Section("Verdicts", *(Verdict(result, query_of(result)) for result in results))
