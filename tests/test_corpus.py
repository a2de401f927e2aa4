"""A sample of public nets with known answers. They are not kept in the project."""

import csv
import json
import tarfile

import pytest
from reading import corpus

from satura.cli.commands.mcc import EXAMINATIONS

INSTANCES = [
    "CircularTrains-PT-012",
    "FMS-PT-00002",
    "Philosophers-PT-000005",
    "RobotManipulation-PT-00001",
]


def test_traps(cli):
    with (corpus("traps") / "expected.csv").open(newline="") as table:
        rows = [row for row in csv.DictReader(table) if row["file"].endswith(".pnml")]
    assert rows
    for row in rows:
        counted = cli("count", corpus("traps") / row["file"], "--full", "--json").json
        expected = row["states"], row["deadlock"] == "true"
        assert (counted["states"], counted["deadlock"]) == expected, row["file"]


@pytest.mark.parametrize("instance", INSTANCES)
def test_contest_examinations(cli, tmp_path, instance):
    with tarfile.open(corpus("mcc") / f"{instance}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / instance / "expected.json").read_text())
    for examination in EXAMINATIONS:
        lines = cli("mcc", tmp_path / instance, examination).out.splitlines()
        answers = dict(line.split()[1:3] for line in lines)
        assert answers.keys() == expected[examination].keys()
        trusted = {name: known for name, known in expected[examination].items() if known != "?"}
        assert {name: answers[name] for name in trusted} == trusted
