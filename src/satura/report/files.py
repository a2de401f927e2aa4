"""Output files, written whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path

from satura.model.errors import InputError, Position


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", Position(str(path))) from None
    finally:
        with suppress(OSError):
            draft.unlink()
