"""The test programs of this folder."""

from pathlib import Path

from cpu.running import Cases

_FLAGS = ("-O2", "-g", "-Xclang", "-fsycl-allow-func-ptr", "-fsycl-device-code-split=per_kernel")
KERNELS = Cases("kernels", _FLAGS, Path(__file__).parent)
VARIABLES = Cases("variables", ("-O2",), Path(__file__).parent)
