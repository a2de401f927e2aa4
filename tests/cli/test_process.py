"""What only a real process shows: signals, pipes, terminals and imports."""

import json
import os
import pickle
import signal
import subprocess
import sys

import pytest

import satura

COMMAND = [sys.executable, "-m", "satura"]
PATIENCE = 60  # seconds; it only keeps a fault from hanging the tests
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")

ENDLESS = "place left = 10^15, right  transition move: left -> right"
SLOW_TO_READ = "for i in 1..2000000 { place p[i]  transition t[i]: p[i] -> 0 }"


def run(*arguments, **environment):
    return subprocess.run(
        [*COMMAND, *arguments],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        env={**os.environ, **environment},
    )


@pytest.mark.parametrize("net", [ENDLESS, SLOW_TO_READ], ids=["exploring", "reading"])
@pytest.mark.parametrize(
    ("limit", "reason"), [("--timeout=0.6", "time"), ("--max-memory=60M", "memory")]
)
def test_limits_hold_in_every_phase(spn, net, limit, reason):
    done = run("count", spn(net), limit, "--no-reduce", "--json")
    assert (done.returncode, done.stderr) == (3, "")
    assert json.loads(done.stdout)["reason"] == f"the {reason} limit was reached"


@posix_only
def test_progress_shows_on_a_terminal_and_ctrl_c_keeps_what_is_decided(spn):
    import pty

    terminal, device = pty.openpty()
    command = [*COMMAND, "check", spn(ENDLESS), "-f", "EF left", "-f", "AG left", "--json"]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        [*command, f"--timeout={PATIENCE}"], stdout=subprocess.PIPE, stderr=device, env=environment
    ) as process:
        os.close(device)
        shown = b""
        while b"EF left: true" not in shown:
            shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=PATIENCE)
    os.close(terminal)
    assert process.returncode == 130
    assert [(result["verdict"], result["reason"]) for result in json.loads(out)["results"]] == [
        (True, None),
        (None, "interrupted"),
    ]


@posix_only
def test_a_closed_pipe_ends_quietly(models):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "check", models / "mutex.spn"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=PATIENCE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_terminal_that_lacks_a_name_s_letters(spn):
    done = run(
        "check", spn("place caf\u00e9 = 1 transition t: caf\u00e9 -> 0"), PYTHONIOENCODING="ascii"
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert r"caf\xe9: 1 -> 0" in done.stdout


def imports_of(*arguments):
    done = run(*arguments, PYTHONPROFILEIMPORTTIME="1")
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_a_small_count_imports_only_what_it_needs(models):
    imported = imports_of("count", models / "office.pnml", "--json")
    assert {"lxml.etree", "satura.statespace.mdd.space"} <= imported
    libraries = "ctypes dd decimal flint hashlib highspy lark networkx numpy pydantic rich scipy"
    assert not imported & {*libraries.split(), *(["psutil"] if sys.platform == "linux" else [])}
    own = "api.functions logic.buchi model.evidence model.probabilistic structure.equation"
    assert not imported & {f"satura.{name}" for name in own.split()}


def test_a_model_is_whole_without_the_functions_of_the_api(models):
    """The API is loaded at its first use, which a pickle or a user's order does not make."""
    net = satura.load(models / "office.pnml")
    code = "import pickle, sys; print(len(pickle.load(sys.stdin.buffer).arcs))"
    shown = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(net))
    assert int(shown) == len(net.arcs) > 0


def test_a_small_check_imports_no_heavy_library(models):
    imported = imports_of("check", models / "mutex.spn")
    assert "lark" in imported
    assert not imported & {"dd", "lxml", "matplotlib", "networkx", "numpy", "pydantic", "rich"}


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_other_signals_act_as_ctrl_c_even_when_sent_twice(tmp_path, name):
    pipe, table = tmp_path / "net.spn", tmp_path / "table.csv"
    os.mkfifo(pipe)
    command = [*COMMAND, "orders", pipe, "--csv", table, "--json", f"--timeout={PATIENCE}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process, pipe.open("w"):
        for _ in range(2):
            process.send_signal(getattr(signal, name))
        out, _ = process.communicate(timeout=PATIENCE)
    assert process.returncode == 130
    assert {row["reason"] for row in json.loads(out)["orders"]} == {"interrupted"}
    assert table.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_many_jobs_in_little_address_space(models):
    walk = ["walk", models / "philosophers.spn", "--runs=32", "--steps=2000", "--jobs=32"]
    limited = ["sh", "-c", 'ulimit -v 1000000; exec "$@"', "sh", *COMMAND, *walk]
    done = subprocess.run(limited, capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_no_room_for_openblas_neither_hangs_nor_crashes(models):
    explain = ["explain", models / "courier.pm", "-f", 'P<=0.001 [ F "gave_up" ]', "--json"]
    limited = ["sh", "-c", 'ulimit -v 230000; exec "$@"', "sh", *COMMAND, *explain]
    done = subprocess.run(limited, capture_output=True, timeout=PATIENCE)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) in [(1, False), (3, None)]
