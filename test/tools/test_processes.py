"""Every command copes with closed and full streams, odd temporary folders and signals."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from cpu.running import ONE_IMAGE, esimd_run
from lowering.snippets import kernel
from support.building import ROOT, command, compile_object, run

pytestmark = pytest.mark.slow

LOWER, CXX, RUN = map(command, ("esimd-lower", "esimd-c++", "esimd-run"))
RUNTIME = (sys.executable, "-m", "esimd_runtime")
ENDINGS = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP]


def redirected(redirection, *arguments, **options):
    return run("sh", "-c", f'exec "$@" {redirection}', "sh", *arguments, **options)


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
@pytest.mark.parametrize(
    "arguments",
    [(LOWER, "-"), (LOWER, "--version"), (CXX, "--help"), (RUN, "--help"), (*RUNTIME, "/dev/null")],
)
def test_output_that_cannot_be_written_is_one_error(arguments, redirection):
    (line,) = redirected(redirection, *arguments, input=kernel(), status=1).stderr.splitlines()
    assert line.startswith("<stdout>: error: cannot write it: ")


def test_closed_input_is_one_error():
    (line,) = redirected("<&-", LOWER, "-", status=1).stderr.splitlines()
    assert line.startswith("<stdin>: error: cannot read it: ")


@pytest.mark.parametrize("redirection", ["<&- >&- 2>&-", ">/dev/full 2>/dev/full"])
def test_a_file_is_lowered_without_streams(tmp_path, redirection):
    (tmp_path / "in.ll").write_text(kernel())
    redirected(redirection, LOWER, "in.ll", "-o", "out.spv", "--time-passes", cwd=tmp_path)
    assert (tmp_path / "out.spv").read_bytes().startswith(b"\x03\x02\x23\x07")


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
@pytest.mark.parametrize(
    ("arguments", "status"),
    [((LOWER, "absent"), 1), ((CXX, "--esimd-x"), 2), ((RUN,), 2), ((*RUNTIME, "absent"), 1)],
)
def test_error_without_its_stream_keeps_its_status(arguments, status, redirection):
    assert redirected(redirection, *arguments, status=status).stdout == ""


def test_program_finds_closed_streams_closed():
    redirected("<&- >&-", RUN, "sh", "-c", "test ! -e /proc/$$/fd/0 && test ! -e /proc/$$/fd/1")


def test_findings_do_not_take_the_place_of_a_closed_stream():
    report = redirected(">&-", RUN, ONE_IMAGE.executable(), "assertion", status=1).stderr
    assert "error: assertion: " in report and "Traceback" not in report


@pytest.mark.parametrize("name", ["12:30", "a b;'c", "a,b|c", "$ORIGIN", os.fsdecode(b"caf\xe9")])
def test_any_temporary_folder_will_do(tmp_path, name):
    (tmp_path / name).mkdir()
    environment = os.environ | {"TMPDIR": str(tmp_path / name)}
    run(CXX, compile_object(ROOT / "examples/scale.cpp"), "-o", tmp_path / "scale", env=environment)
    assert "PASS" in esimd_run(tmp_path / "scale", env=environment).stdout
    assert not list((tmp_path / name).iterdir())


def interrupt(arguments, awaited, number, folder, **variables):
    """Send the signal to the command alone, once a descendant's command line holds `awaited`."""
    (folder / "tmp").mkdir()
    with subprocess.Popen(
        arguments,
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "tmp")} | variables,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job ignores some
    ) as process:
        while not (tool := descendant(process, awaited)):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        tool.suspend()  # so that it cannot end by itself
        started = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        assert process.wait(120) == -number
        left = [item for item in started if item.is_running()]
        for item in left:
            item.kill()
        assert not left
        assert b"Traceback" not in process.stderr.read()
    assert not list((folder / "tmp").iterdir())


def descendant(process, text):
    try:
        family = psutil.Process(process.pid).children(recursive=True)
        return next((item for item in family if text in " ".join(item.cmdline())), None)
    except psutil.NoSuchProcess:
        return None


@pytest.mark.parametrize("number", ENDINGS)
def test_signal_ends_the_tools_of_esimd_lower(tmp_path, number):
    (tmp_path / "in.ll").write_text(kernel())
    (tmp_path / "ocloc").write_text("#!/bin/sh\nsleep 987\nexit 1\n")
    (tmp_path / "ocloc").chmod(0o755)
    path = f"{tmp_path}:{os.environ['PATH']}"
    interrupt([LOWER, "in.ll", "--device=dg2", "-o", "out.bin"], "sleep 987", number, tmp_path, PATH=path)


@pytest.mark.parametrize("number", ENDINGS)
def test_signal_ends_the_tools_of_esimd_cxx(tmp_path, number):
    interrupt([CXX, ROOT / "examples/scale.cpp"], "-cc1", number, tmp_path)


def test_signal_ends_the_lowering_of_esimd_cxx(tmp_path):
    interrupt(
        [CXX, compile_object(ROOT / "examples/scale.cpp"), "-v"],
        "_commands.stand_in",
        signal.SIGTERM,
        tmp_path,
    )


def test_signal_ends_the_compiler_of_the_layer(tmp_path):
    interrupt([RUN, "true"], "-cc1", signal.SIGTERM, tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache"))


@pytest.mark.parametrize("number", ENDINGS)
def test_signal_ends_the_server_and_its_tools(tmp_path, number):
    arguments = [RUN, "--time-passes", ONE_IMAGE.executable(), "doubles"]
    (tmp_path / "ld").write_text(
        '#!/bin/sh\ncase "$*" in *noexecstack*) sleep 987;; esac\nexec /usr/bin/ld "$@"\n'
    )
    (tmp_path / "ld").chmod(0o755)
    interrupt(arguments, "sleep 987", number, tmp_path, PATH=f"{tmp_path}:{os.environ['PATH']}")


def test_a_run_survives_being_stopped_and_continued():
    """As with Ctrl-Z and `fg`."""
    script = "sleep 0.1; kill -STOP $PPID; sleep 0.5; kill -CONT $PPID; sleep 0.2; echo done"
    done = run(RUN, "sh", "-c", script)
    assert (done.stdout, done.stderr) == ("done\n", "")
