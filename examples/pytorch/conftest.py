from pathlib import Path

import pytest

import esimd_runtime.torch


@pytest.fixture(scope="session", autouse=True)
def extension():
    esimd_runtime.torch.load_setup(Path(__file__).with_name("setup.py"))
