"""The command line that icpx gives to `sycl-post-link`."""

from pathlib import Path
from typing import NamedTuple

from esimd_lower.passes.options import Accessors

_FALSE = ("0", "false", "False", "FALSE")


class Table(NamedTuple):
    target: str
    """Such as `intel_gpu_pvc`; empty unless icpx knows the device."""
    path: Path


class PostLinkCommand:
    def __init__(self, arguments: list[str]) -> None:
        self.arguments = arguments

    def _value(self, name: str) -> str | None:
        """What follows `=` in the last `-name` or `--name`; None if the option is absent."""
        values = [argument.partition("=")[2] for argument in self.arguments if _name(argument) == name]
        return values[-1] if values else None

    def _switch(self, name: str, default: bool = False) -> bool:
        value = self._value(name)
        return default if value is None else value not in _FALSE

    def without(self, *names: str) -> list[str]:
        return [argument for argument in self.arguments if _name(argument) not in names]

    @property
    def lowers_esimd(self) -> bool:
        return self._switch("lower-esimd")

    @property
    def splits_esimd(self) -> bool:
        return self._switch("split-esimd")

    @property
    def may_split(self) -> bool:
        """Whether the user left it open which kernels share an image, and no image calls into another."""
        return self._value("split") == "auto" and self.splits_esimd and self.keeps_only_kernels

    @property
    def keeps_only_kernels(self) -> bool:
        """False if other images may call this one's `SYCL_EXTERNAL` functions."""
        return self._switch("emit-only-kernels-as-entry-points")

    @property
    def writes_tables(self) -> bool:
        return bool(self.tables) and not self._switch("ir-output-only")

    @property
    def accessors(self) -> Accessors:
        return "pointer" if self._switch("lower-esimd-force-stateless-mem", default=True) else "surface"

    @property
    def is_ahead_of_time(self) -> bool:
        return self._value("spec-const") == "emulation"

    @property
    def input(self) -> Path:
        return Path(self.arguments[-1])

    @property
    def tables(self) -> list[Table]:
        """One for each `-o [TARGET,]FILE`."""
        outputs = [
            value for flag, value in zip(self.arguments, self.arguments[1:], strict=False) if flag == "-o"
        ]
        pairs = (output.split(",", 1) if "," in output else ("", output) for output in outputs)
        return [Table(target, Path(path)) for target, path in pairs]


def _name(argument: str) -> str | None:
    return argument.lstrip("-").partition("=")[0] if argument.startswith("-") else None
