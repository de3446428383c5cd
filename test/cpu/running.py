"""The test programs of this folder, and running them."""

import re
from dataclasses import dataclass
from pathlib import Path

from support.building import command, compile_object, link, run

PROGRAMS = Path(__file__).parent / "programs"


def esimd_run(*arguments, **options):
    return run(command("esimd-run"), *arguments, **{"timeout": 300} | options)


@dataclass(frozen=True)
class Cases:
    """A program of `CASE(name)` blocks."""

    name: str
    flags: tuple[str, ...]
    folder: Path = PROGRAMS

    @property
    def source(self):
        return self.folder / f"{self.name}.cpp"

    def names(self):
        lines = self.source.read_text().splitlines()
        return [line.removeprefix("CASE(").partition(")")[0] for line in lines if line.startswith("CASE(")]

    def executable(self, driver="icpx"):
        return link(compile_object(self.source, *self.flags), *self.flags, driver=driver).executable

    def line_of(self, case):
        """`file.cpp:LINE` of the comment `// LINE case`."""
        lines = enumerate(self.source.read_text().splitlines(), start=1)
        return next(f"{self.source.name}:{number}" for number, line in lines if line.endswith(f"LINE {case}"))

    def shorten(self, report):
        """Debug info names the source by a path that depends on where the compiler ran."""
        return re.sub(rf"\S*/(?={self.source.name}:)", "", report)


FEATURES = Cases("features", ("-Xclang", "-fsycl-allow-func-ptr", "-fsycl-device-code-split=per_kernel"))
ONE_IMAGE = Cases("one_image", ("-g", "-O2", "-fsycl-device-code-split=off"))
SURFACES = Cases("surfaces", ("-fno-sycl-esimd-force-stateless-mem", "-fsycl-targets=intel_gpu_dg2_g10"))
MIXED = Cases("mixed", ("-O2", "-fsycl-device-code-split=off"))
CORNERS = {level: Cases("corners", (level, "-fp-model=precise")) for level in ("-O0", "-O2")}
