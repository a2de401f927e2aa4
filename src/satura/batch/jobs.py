"""What a batch consists of: one job for each model, choice of constants, and task."""

import hashlib
import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path

from satura.api.checking import Questions
from satura.formats import FORMATS
from satura.formats.files import MAX_XML_BYTES, read_chunks
from satura.formats.includes import included_files
from satura.model.budget import Budget
from satura.model.errors import InputError, Position
from satura.portfolio.options import Options

MOST_JOBS = 100_000

# In a folder, an .xml file is more often formulas than a net.
_EXTENSIONS = {ending for format in FORMATS.values() for ending in format.extensions} - {".xml"}


@dataclass(frozen=True, kw_only=True)
class Task:
    """What is asked of each model."""

    options: Options
    format: str | None = None
    ignore_timing: bool = False
    questions: Questions | None = None  # None asks for a count
    full: bool = False
    traces: bool = False

    @property
    def name(self) -> str:
        return "count" if self.questions is None else "check"

    @property
    def settings(self) -> dict[str, object]:
        """Those that differ from the defaults, so that a new option invalidates no result."""
        given, usual = asdict(self.options), asdict(Options(jobs=self.options.jobs))
        own = {"format": self.format, "ignore_timing": self.ignore_timing, "full": self.full}
        changed = {name: value for name, value in given.items() if value != usual[name]}
        return changed | {name: value for name, value in own.items() if value}


@dataclass(frozen=True)
class Job:
    key: str  # changes with the files' contents, and with all else that may change the result
    path: Path
    constants: Mapping[str, float]
    task: Task


def plan_jobs(
    paths: Sequence[Path],
    sweeps: Mapping[str, Sequence[float]],
    tasks: Sequence[Task],
    home: Path,
    budget: Budget,
) -> list[Job]:
    """Paths count as seen from the folder `home`, so that all of them may be moved together."""
    models = [model for path in paths for model in _models_at(path, budget)]
    if (count := len(models) * math.prod(map(len, sweeps.values())) * len(tasks)) > MOST_JOBS:
        raise InputError(f"a batch has at most {MOST_JOBS:,} jobs, not {count:,}: split it up")
    asked = [_identity(task, budget) for task in tasks]
    jobs: dict[str, Job] = {}
    for model in models:
        contents = None
        with suppress(InputError):  # its jobs will report that
            contents = _fingerprint(model, budget)
            if _is_promela(model, tasks[0].format):
                contents += "".join(_fingerprint(f, budget) for f in included_files(model, budget))
        source = _seen_from(home, model), contents
        for values in product(*sweeps.values()):
            budget.check()
            constants = dict(zip(sweeps, values, strict=True))
            for task, identity in zip(tasks, asked, strict=True):
                text = json.dumps([source, constants, identity], sort_keys=True)
                key = hashlib.sha256(text.encode()).hexdigest()[:32]
                jobs.setdefault(key, Job(key, model, constants, task))
    return list(jobs.values())


def _models_at(path: Path, budget: Budget) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    found = []
    for file in path.rglob("*"):
        budget.check()
        if file.suffix.lower() in _EXTENSIONS and file.is_file():
            found.append(file)
    if not found:
        endings = ", ".join(sorted(_EXTENSIONS))
        raise InputError(f"no file in this folder ends in {endings}", Position(str(path)))
    yield from sorted(found)


def _is_promela(model: Path, format: str | None) -> bool:
    if format is None:
        return model.suffix.lower() in FORMATS["promela"].extensions
    return format.lower() == "promela"


def _identity(task: Task, budget: Budget) -> list[object]:
    if (questions := task.questions) is None:
        return [task.name, task.settings]
    files = [_fingerprint(Path(file), budget) for file in questions.files]
    return [task.name, task.settings, task.traces, questions.formulas, files, questions.fairness]


def _fingerprint(path: Path, budget: Budget) -> str:
    if path.exists() and not path.is_file():
        raise InputError("a batch reads only regular files", Position(str(path)))
    digest = hashlib.sha256()
    for chunk in read_chunks(path, MAX_XML_BYTES):
        budget.check()
        digest.update(chunk)
    return digest.hexdigest()


def _seen_from(home: Path, path: Path) -> str:
    real = os.path.realpath(path)
    with suppress(ValueError):  # it is on another drive
        real = os.path.relpath(real, os.path.realpath(home))
    return Path(real).as_posix()
