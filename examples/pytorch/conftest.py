"""The only file that knows of esimd-lower. With a real XPU, install the extension and import it here."""

from pathlib import Path

import esimd_runtime.torch

esimd_runtime.torch.load_setup(Path(__file__).with_name("setup.py"))
