"""Python outlives its kernels, and takes the arrays of other libraries."""

import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
import torch

import esimd_runtime
from esimd_runtime import ArgumentError, LoweringError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def program():
    return esimd_runtime.build(Path(__file__).parent / "Inputs/faulty.cpp", device="cpu")


@pytest.mark.parametrize(
    ("data", "step"), [(None, 16), (np.zeros(64, "i4"), 1 << 20), (np.zeros(64, "i4"), -(1 << 20))]
)
def test_a_wild_store_is_an_exception(program, data, step):
    for _ in range(20):
        with pytest.raises(LoweringError, match=r"Fill.*crashed with SIGSEGV"):
            program["Fill"].launch(8, data=data, step=step)
    program["Fill"].launch(8, data=(short := np.zeros(64, "i4")), step=16)
    assert short.all()


def test_ctrl_c_ends_a_launch(program):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    program["Fill"].launch(1, data=np.zeros(16, "i4"), step=0)
    threading.Timer(3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        program["Spin"].launch(1, data=np.zeros(1, "i4"), step=1)
    signal.signal(signal.SIGINT, before)
    program["Fill"].launch(1, data=(data := np.zeros(16, "i4")), step=0)
    assert data.all()


def test_tensors_of_half_and_bfloat16(program):
    halves, shorts = torch.arange(32).half()[16:], torch.full((16,), 0.5, dtype=torch.bfloat16)
    program["Add"].launch(1, halves=halves, shorts=shorts)
    assert shorts.tolist() == [n + 0.5 for n in range(16, 32)]
    for wrong, problem in [
        ({"halves": shorts}, "the array's are bfloat16"),
        ({"shorts": halves}, "the array's are float16"),
        ({"halves": torch.zeros(32).half()[::2]}, "not contiguous"),
        ({"halves": torch.zeros(16).half().requires_grad_()}, "cannot be shared"),
    ]:
        with pytest.raises(ArgumentError, match=problem):
            program["Add"].launch(1, **{"halves": halves, "shorts": shorts} | wrong)
