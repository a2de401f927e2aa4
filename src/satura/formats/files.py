"""Opening a user's file, within a limit on its size."""

import io
from collections.abc import Iterator
from pathlib import Path

from satura.model.errors import InputError, Position

MAX_XML_BYTES = 2 << 30
MAX_TEXT_BYTES = 16 << 20
NOT_UTF8 = "this is not UTF-8 text; save the file as UTF-8"
_CHUNK_BYTES = 32 << 10


def read_chunks(path: Path, limit: int) -> Iterator[bytes]:
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            read = 0  # a pipe does not tell its size in advance
            while chunk := file.read(_CHUNK_BYTES):
                read += len(chunk)
                if max(size, read) > limit:
                    message = f"the file is larger than the limit of {limit >> 20:,} MiB"
                    raise InputError(message, Position(str(path)))
                yield chunk
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", Position(str(path))) from None


def read_text(path: Path, *, errors: str = "strict") -> str:
    data = io.BytesIO(b"".join(read_chunks(path, MAX_TEXT_BYTES)))
    try:
        return io.TextIOWrapper(data, encoding="utf-8-sig", errors=errors).read()
    except UnicodeDecodeError as error:
        position = Position(str(path), error.object.count(b"\n", 0, error.start) + 1)
        raise InputError(NOT_UTF8, position) from None
