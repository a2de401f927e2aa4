"""Output files, written whole or not at all."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from satura.model.errors import InputError, Position


def write_whole(path: Path, contents: str | bytes) -> None:
    data = contents.encode() if isinstance(contents, str) else contents
    with _draft_for(path) as draft:
        draft.write_bytes(data)
        if draft != path:
            draft.replace(os.path.realpath(path))


def require_writable(path: Path) -> None:
    """Call it before the work, so that a long run is not wasted on a mistyped path."""
    with _draft_for(path) as draft:
        if draft != path:
            draft.touch()


@contextmanager
def _draft_for(path: Path) -> Iterator[Path]:
    """A file beside the real one. A pipe or a device must not be replaced, and has no draft."""
    draft = path
    try:
        if path.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if path.is_file() or not path.exists():
            draft = Path(os.path.realpath(path)).with_name(f".satura-{os.urandom(6).hex()}.tmp")
        yield draft
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", Position(str(path))) from None
    finally:
        if draft != path:
            with suppress(OSError):
                draft.unlink()
