"""Run with `pytest --esimd-check examples/pytorch`. The test of a ragged length is meant to fail."""

import pytest
import torch

pytestmark = pytest.mark.skipif(not torch.xpu.is_available(), reason="there is no XPU")


@pytest.mark.parametrize("shape", [(1, 64), (3, 5, 256)])
def test_rms_norm(shape):
    x, weight = torch.randn(shape, device="xpu").half(), torch.randn(shape[-1], device="xpu").half()
    expected = torch.nn.functional.rms_norm(x.float(), shape[-1:], weight.float(), 1e-5).half()
    torch.testing.assert_close(torch.ops.example.rms_norm(x, weight, 1e-5), expected)


@pytest.mark.parametrize("length", [64, 100, 128])
def test_add_bias(length):
    x = torch.randn(length, device="xpu")
    torch.testing.assert_close(torch.ops.example.add_bias(x, 2.0), x + 2)
