"""esimd-run stays out of the way of the program that it runs."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from cpu.running import esimd_run
from support.building import command, run

WAITS_FOR_SIGNALS = """
import os, signal, sys, time
signal.signal(signal.SIGUSR1, lambda *_: sys.exit(42))
print(os.getpid(), flush=True)
time.sleep(120)
"""


@pytest.fixture
def waiting():
    """esimd-run's process, and that of the program under it."""
    arguments = [command("esimd-run"), sys.executable, "-c", WAITS_FOR_SIGNALS]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as runner:
        yield runner, psutil.Process(int(runner.stdout.readline()))
        runner.kill()


def test_streams_arguments_and_status_pass_through():
    script = 'cat; printf "%s|" "$@" >&2; exit 7'
    done = esimd_run("sh", "-c", script, "sh", "--check", "a b", "--", "", "é", input=b"\xff\x00in", status=7)
    assert (done.stdout, done.stderr) == (b"\xff\x00in", "--check|a b|--||é|".encode())


def test_other_open_files_pass_through(tmp_path):
    with open(tmp_path / "log", "w") as log:
        esimd_run(
            sys.executable, "-c", f"import os; os.write({log.fileno()}, b'kept')", pass_fds=[log.fileno()]
        )
    assert (tmp_path / "log").read_text() == "kept"


@pytest.mark.parametrize("name", ["SEGV", "ABRT", "KILL", "PIPE", "INT"])
def test_dies_of_the_signal_that_killed_the_program(name):
    done = esimd_run(
        *("sh", "-c", f"ulimit -c 0; kill -{name} $$"),
        status=-getattr(signal, f"SIG{name}"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    assert done.stderr == ""


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGUSR1, 42), (signal.SIGTERM, -signal.SIGTERM)])
def test_signal_reaches_the_program(waiting, sent, status):
    runner, program = waiting
    runner.send_signal(sent)
    assert runner.wait(60) == status
    assert not program.is_running()


def test_killing_it_kills_the_program(waiting):
    runner, _ = waiting
    runner.kill()
    assert runner.communicate(timeout=60)[0] == b""  # the pipe closes only once the program is gone


def test_leaves_no_files_behind(tmp_path):
    esimd_run("true", env=os.environ | {"TMPDIR": str(tmp_path)})
    assert not list(tmp_path.iterdir())


def test_bare_name_is_found_in_the_current_folder(tmp_path):
    (tmp_path / "my program").write_text("#!/bin/sh\necho here")
    (tmp_path / "my program").chmod(0o755)
    assert esimd_run("my program", cwd=tmp_path).stdout == "here\n"


@pytest.mark.parametrize(("program", "reason"), [("./absent", "No such file"), ("/", "Permission denied")])
def test_program_that_cannot_start(program, reason):
    done = esimd_run(program, status=1)
    assert done.stderr.startswith(f"esimd-run: error: cannot start '{program}': {reason}")


@pytest.mark.parametrize("arguments", [[], ["--check"], ["--device=cpu", "true"], ["--check=most", "true"]])
def test_bad_usage(arguments):
    assert "usage: esimd-run" in esimd_run(*arguments, status=2).stderr


def test_a_program_keeps_the_runtime_that_it_was_linked_with(tmp_path):
    (tmp_path / "own.c").write_text("int own(void) { return 7; }")
    (tmp_path / "main.c").write_text("int own(void); int main(void) { return own(); }")
    run("gcc", "-shared", "-Wl,-soname,libsycl.so.8", "own.c", "-o", "libsycl.so.8", cwd=tmp_path)
    run(
        "gcc",
        "main.c",
        "libsycl.so.8",
        f"-Wl,--enable-new-dtags,-rpath,{tmp_path}",
        "-o",
        "app",
        cwd=tmp_path,
    )
    for wrapper in ([], ["env", "A=1"]):
        esimd_run(*wrapper, tmp_path / "app", status=7)
