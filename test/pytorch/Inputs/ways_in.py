"""Run by test_extensions.py, in a process of its own. No check is asked for."""

import threading
import types
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import esimd_runtime.torch
from esimd_runtime import KernelError

ways = esimd_runtime.torch.load("ways", Path(__file__).with_name("ways.cpp"))
Holder = ways.inner.Holder


class Weight(torch.nn.Parameter):
    pass


class Jealous(torch.Tensor):
    @classmethod
    def __torch_function__(cls, *arguments, **named):
        raise AssertionError("a subclass is not to see the watching")


def added(tensor):
    holder = Holder()
    holder += tensor


OWN_THREAD = {
    "function": ways.fill,
    "operator": torch.ops.ways.fill,
    "parameter": lambda tensor: torch.ops.ways.fill(Weight(tensor, requires_grad=False)),
    "subclass": lambda tensor: ways.fill(tensor.as_subclass(Jealous)),
    "attribute": lambda tensor: ways.fill_member(types.SimpleNamespace(tensor=tensor)),
    "storage": lambda tensor: ways.fill_storage(lambda: tensor),
    "address": lambda tensor: ways.fill_at(tensor.data_ptr()),
    "C++ thread": ways.fill_in_thread,
    "host task": ways.fill_after_host_task,
    "constructor": Holder,
    "method": lambda tensor: Holder().fill(tensor),
    "unbound method": lambda tensor: Holder.fill(Holder(), tensor),
    "static method": Holder.static_fill,
    "special method": added,
    "setter": lambda tensor: setattr(Holder(), "filled", tensor),
    "nested class": Holder.Inner.fill,
}
WAYS = OWN_THREAD | {
    "closure": ways.filler(),
    "TorchScript class": lambda tensor: torch.classes.ways.Scripted().fill(tensor),
}


@pytest.mark.parametrize("way", WAYS)
def test_an_overrun_is_withheld_and_raised(way):
    memory = np.zeros(32, np.float32)
    with pytest.raises(KernelError, match=r"write .* shape \[12\] and type float32"):
        WAYS[way](torch.from_numpy(memory[:12]))
    assert memory.tolist() == [1] * 12 + [0] * 20
    WAYS[way](torch.from_numpy(memory[16:]))
    assert memory[16:].all()


def test_each_thread_gets_its_own_errors():
    def raises(way, length):
        try:
            OWN_THREAD[way](torch.zeros(length))
        except KernelError:
            return True
        return False

    with ThreadPoolExecutor(4) as pool:
        calls = [(way, length) for way in OWN_THREAD for length in (12, 16)]
        assert list(pool.map(raises, *zip(*calls, strict=True))) == [length < 16 for _, length in calls]
    assert threading.active_count() == 1


def test_tensors_that_python_never_sees():
    for use in (lambda: Holder().filled, lambda: Holder.shared):
        with pytest.raises(KernelError, match="out-of-bounds"):
            use()
    ways.fills_backward(right := torch.zeros(16, requires_grad=True)).sum().backward()
    assert right.grad.all()
    with pytest.raises(KernelError, match="out-of-bounds"):
        ways.fills_backward(torch.zeros(12, requires_grad=True)).sum().backward()


def test_virtual_functions_still_work():
    class Plain(Holder):
        pass

    class Derived(Holder):
        def number(self):
            return 1 + super().number()

    assert [ways.number_of(kind()) for kind in (Holder, Plain, Derived)] == [1, 1, 2]


def test_a_storage_is_followed_and_not_kept():
    tensor = torch.zeros(12)
    with pytest.raises(KernelError):
        ways.fill(tensor)
    ways.fill(tensor.resize_(16))
    assert tensor.all()
    gone = weakref.ref(array := np.zeros(16, np.float32))
    ways.fill(torch.from_numpy(array))
    del array
    assert gone() is None


def test_the_type_of_the_elements_is_still_checked():
    with pytest.raises(RuntimeError, match="expected scalar type Float but found Double"):
        ways.fill(torch.zeros(16).double())


def test_an_operator_takes_meta_tensors():
    torch.library.register_fake("ways::fill", lambda tensor: None)
    torch.ops.ways.fill(torch.empty(4, device="meta"))


@pytest.mark.parametrize("other", [slice(0, 4), slice(4, 8), slice(12, 24)])
def test_overlapping_storages(other):
    memory = np.zeros(32, np.float32)
    whole, part = torch.from_numpy(memory[:16]), torch.from_numpy(memory[other])
    whole.data_ptr(), part.data_ptr()
    ways.fill(whole)
    assert memory.tolist() == [1] * 16 + [0] * 16
    with pytest.raises(KernelError, match="out-of-bounds"):
        ways.fill_at(whole.data_ptr() + 4 * 12)


def test_one_base_and_a_table_of_offsets():
    parts = [np.full(4, number + 1, np.float32) for number in range(8)]
    known = [torch.from_numpy(part) for part in parts[:4]]
    distances = torch.tensor([part.ctypes.data - known[0].data_ptr() for part in parts])
    assert [tensor.data_ptr() for tensor in known] == [part.ctypes.data for part in parts[:4]]
    assert ways.pick(known[0], distances).tolist() == list(range(1, 9))
    distances[7] = 1 << 50  # after lanes that went ahead, at the same line
    with pytest.raises(KernelError, match="out-of-bounds: read"):
        ways.pick(known[0], distances)


@pytest.mark.parametrize(
    ("how", "index", "kind"),
    [
        ("write", 2_000_000_000, "wrapped-offset"),
        ("read", 2_000_000_000, "wrapped-offset"),
        ("add", 62, "misaligned"),
    ],
)
def test_whatever_is_withheld_is_raised(how, index, kind):
    table, indices = torch.zeros(64, dtype=torch.int32), torch.arange(0, 32, 4, dtype=torch.int32)
    ways.by_index(table, indices, how)
    indices[5] = index
    with pytest.raises(KernelError, match=kind):
        ways.by_index(table, indices, how)
