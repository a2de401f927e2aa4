from pathlib import Path

import pytest

from satura import InputError
from satura.report.files import write_whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def write_half(path, text, encoding):
        path.write_bytes(text[:2].encode(encoding))
        raise OSError(28, "No space left on device")

    path = tmp_path / "out.json"
    write_whole(path, "old")
    monkeypatch.setattr(Path, "write_text", write_half)
    with pytest.raises(InputError, match="No space left"):
        write_whole(path, "newer")
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]
