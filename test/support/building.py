"""Compiling C++ for tests. The front end takes about 10 s a program, so its output is cached by content."""

import fcntl
import functools
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from esimd_lower._tools import cache, toolchain

ROOT = Path(__file__).parents[2]
CORPUS_FOLDER = ROOT / "test/corpus"
# Read at import, so that a test which moves XDG_CACHE_HOME still finds what was compiled.
_STORE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "esimd-lower-tests"
# The layers in pyproject.toml keep the driver and the lowering from importing these.
_CPU_ONLY = ("_cpu", "_checks", "_semantics", "_native")
_INCLUDE = re.compile(r'^\s*#\s*include [<"](.+)[>"]', re.MULTILINE)

may_compile = True
"""conftest.py clears this while a test without the `slow` marker runs."""


def require_slow_marker():
    assert may_compile, "this test compiles C++, so mark it with @pytest.mark.slow"


def command(name):
    """One of the project's commands, from the environment that runs the tests."""
    return Path(sys.executable).parent / name


def run(*arguments, status=0, timeout=600, **options):
    """Run a program, check its exit status (unless that is None), and return the finished process."""
    options.setdefault("text", not isinstance(options.get("input"), bytes))
    done = subprocess.run(list(map(str, arguments)), capture_output=True, timeout=timeout, **options)
    assert status is None or done.returncode == status, (arguments, done.returncode, done.stdout, done.stderr)
    return done


def wait_for_headers(cache_home):
    """Until those that a build has asked for are made."""
    descriptor = os.open(Path(cache_home, "esimd-lower/headers"), os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.close(descriptor)


def stored(name, key_parts, build):
    """The path of a file that `build(path)` writes, once for each key, even among parallel workers."""
    folder = _STORE / cache.key(toolchain.identity(toolchain.icpx()), *key_parts)
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / name).exists():
            build(folder / f"partial-{name}")
            (folder / f"partial-{name}").rename(folder / name)
    return folder / name


def _own_text(source, folders, enclosing=()):
    """The source and the project's headers that it includes."""
    text = source.read_text()
    candidates = (base / name for name in _INCLUDE.findall(text) for base in (source.parent, *folders))
    headers = (header for header in candidates if header.is_file() and header not in enclosing)
    return "".join([text, *(_own_text(header, folders, (*enclosing, source)) for header in headers)])


def _compile(source, suffix, flags):
    require_slow_marker()  # even if the result is cached: on a fresh machine it is not
    source = Path(source).absolute()
    flags = [*map(str, flags), f"-I{ROOT / 'include'}"]
    # Debug info records the source's path, and tests expect that path in findings.
    has_lines = any(flag.startswith("-g") for flag in flags)
    folders = [folder for flag in flags if (folder := Path(flag.removeprefix("-I"))).is_dir()]
    key = [suffix, str(source) if has_lines else source.name, _own_text(source, folders), *flags[:-1]]
    return stored(
        source.stem + suffix,
        key,
        lambda out: run(toolchain.icpx(), "-fsycl", *flags, source, "-o", out, timeout=None),
    )


def compile_object(source, *flags):
    """`icpx -fsycl -c`: an object that either driver can link."""
    return _compile(source, ".o", [*flags, "-c"])


def device_ir(source, *flags):
    """`icpx -fsycl -fsycl-device-only`: raw front-end bitcode."""
    return _compile(source, ".bc", [*flags, "-fsycl-device-only"])


def device_ir_of(object_file):
    """The raw front-end bitcode inside an object."""
    bundler = toolchain.dpcpp_tool("clang-offload-bundler")
    flags = ["-unbundle", "-type=o", "-targets=sycl-spir64-unknown-unknown", f"-input={object_file}"]
    return stored(
        f"{object_file.stem}.bc", [str(object_file)], lambda out: run(bundler, *flags, f"-output={out}")
    )


@dataclass(frozen=True)
class Linked:
    executable: Path
    images: list[Path]
    """The SPIR-V files inside it."""


def link(object_file, *flags, driver="icpx"):
    """Link with `icpx` or `esimd-c++`. What the latter links is outdated by an edit to the lowering."""
    compiler = [toolchain.icpx(), "-fsycl"] if driver == "icpx" else [command(driver)]

    def build(folder):
        folder.mkdir(exist_ok=True)
        outputs = f"-save-offload-code={folder}", "-o", folder / object_file.stem
        # Ahead of time, plain icpx looks for ocloc on PATH alone.
        path = os.pathsep.join([os.environ["PATH"], str(toolchain.ocloc().parent)])
        run(*compiler, *flags, object_file, *outputs, env=os.environ | {"PATH": path})

    version = "" if driver == "icpx" else cache.source_identity(*_CPU_ONLY)
    back_end = [toolchain.back_end_identity()] * any("-fsycl-targets" in str(flag) for flag in flags)
    folder = stored("linked", [str(object_file), version, *map(str, flags), *back_end], build)
    return Linked(folder / object_file.stem, sorted(folder.glob("*.spv")))


def build_program(source, *flags, driver="icpx"):
    """The executable for one source."""
    return link(compile_object(source, *flags), *flags, driver=driver).executable


@dataclass(frozen=True)
class Program:
    """A corpus program, which says in `// FLAGS:` and `// DEVICE:` lines how it is built."""

    source: Path

    def __str__(self):
        return self.source.stem

    def _setting(self, name):
        found = re.search(rf"^// {name}:(.*)", self.source.read_text(), re.MULTILINE)
        return found[1].strip() if found else ""

    @functools.cached_property
    def flags(self):
        return shlex.split(self._setting("FLAGS"))

    @property
    def device(self):
        return self._setting("DEVICE")

    def object(self):
        return compile_object(self.source, *self.flags)

    def device_ir(self):
        return device_ir_of(self.object())

    def link(self, driver="icpx"):
        return link(self.object(), *self.flags, driver=driver)


CORPUS = {source.stem: Program(source) for source in sorted(CORPUS_FOLDER.glob("*.cpp"))}


def without_summary(stderr):
    """All that `esimd-run --check` printed, but for its lines on what was checked."""
    return re.sub(r"^esimd-run: (not )?checked\b.*\n", "", stderr, flags=re.MULTILINE)
