"""Tests as they are written for a real XPU. The project's conftest.py loads the extension."""

import ctypes

import pytest
import torch


def spaced(device="xpu"):
    return torch.tensor([0] * 16 + [8], dtype=torch.int32, device=device)


def test_a_move_is_a_copy():
    host = torch.zeros(4)
    for moved in (host.to("xpu"), host.xpu(), host.to("xpu:0")):
        assert moved.is_xpu and moved.device == torch.device("xpu:0")
        assert (moved.add_(1).cpu().sum(), host.sum()) == (4, 0)
    with pytest.raises(RuntimeError, match="device"):
        host + host.xpu()


def test_the_device_is_the_stated_one():
    properties = torch.xpu.get_device_properties()
    assert torch.xpu.is_available() and torch.xpu.device_count() == 1
    assert (properties.gpu_eu_count, properties.total_memory) == (160, 12 << 30)


def test_streams_and_events():
    stream, (start, end) = torch.xpu.Stream(), (torch.xpu.Event(enable_timing=True) for _ in range(2))
    with torch.xpu.stream(stream):
        assert torch.xpu.current_stream() == stream
        start.record(), torch.ops.small.store(out := spaced()), end.record()
    torch.xpu.synchronize()
    assert start.elapsed_time(end) > 0 and out[8] == out[0] + 1 and torch.xpu.current_stream() != stream


def test_seeds():
    def drawn(seed):
        torch.xpu.manual_seed(seed)
        return torch.randn(8, device="xpu").tolist()

    assert drawn(1) == drawn(1) != drawn(2)


def test_pytorchs_own_operators_and_their_gradients():
    def gradient(device):
        x = torch.arange(12.0, device=device).reshape(3, 4).requires_grad_()
        (x.T @ x).softmax(0)[1:, ::2].log1p().sum().backward()
        return x.grad

    assert gradient("xpu").is_xpu and torch.equal(gradient("xpu").cpu(), gradient("cpu"))


@pytest.mark.esimd_finding("uninitialized")
def test_an_empty_tensor_is_undefined():
    out = torch.empty(17, dtype=torch.int32, device="xpu")
    ctypes.c_int.from_address(out[16:].data_ptr()).value = 8  # unseen, so that the stride does no other harm
    torch.ops.small.store(out)


@pytest.mark.esimd_finding("out-of-bounds")
def test_an_overrun():
    out = spaced()
    out[16] = 12
    torch.ops.small.store(out)


@pytest.fixture(scope="module")
def fake():
    torch.library.register_fake("small::store")(lambda out: None)


def test_meta_and_fake_tensors(fake):
    torch.ops.small.store(spaced("meta"))
    with torch._subclasses.FakeTensorMode():
        torch.ops.small.store(out := torch.zeros(17, dtype=torch.int32, device="xpu"))
        assert (out + 1).is_xpu


def test_compile(fake):
    def stored(out):
        torch.ops.small.store(out)
        return out * 2

    assert torch.equal(torch.compile(stored, fullgraph=True)(spaced()), stored(spaced()))
