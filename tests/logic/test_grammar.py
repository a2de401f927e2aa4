import pytest

from satura.logic import grammar


@pytest.fixture
def parse_afresh(tmp_path, monkeypatch):
    """Parses with a newly loaded parser, whose tables are kept in `tmp_path / "cache"`."""
    monkeypatch.setattr(grammar, "cache_from_source", lambda _: str(tmp_path / "cache" / "x.pyc"))
    return lambda: grammar.load_parser.__wrapped__(("formula.lark",), "formula").parse("AG p > 1")


def test_tables_are_reused_and_rebuilt_when_damaged(parse_afresh, tmp_path):
    built = parse_afresh()
    (tables,) = (tmp_path / "cache").iterdir()
    written = tables.stat().st_mtime_ns
    assert parse_afresh() == built
    assert tables.stat().st_mtime_ns == written
    tables.write_bytes(tables.read_bytes()[:100])
    assert parse_afresh() == built
    assert tables.stat().st_size > 100


def test_tables_need_not_be_writable(parse_afresh, tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder would be")
    assert parse_afresh().data == "ctl"
