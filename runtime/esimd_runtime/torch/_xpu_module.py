"""Makes `torch.xpu` work. Its Python is PyTorch's own, and this supplies the native functions."""

import ctypes
import functools
import json
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
from torch._utils import _get_device_index
from torch.utils._pytree import tree_any_only

from esimd_runtime.torch import _device


class Stream(torch.Stream):
    def __new__(cls, device: Any = None, priority: int = 0, **known: int) -> Any:
        torch.xpu.init()
        place = torch.device("xpu", _get_device_index(device, optional=True))
        return super().__new__(cls, **known) if known else super().__new__(cls, place, priority=priority)

    def __init__(self, *_: object, **__: object) -> None:
        self.priority, self.sycl_queue = 0, _device.library().esimd_queue()

    def wait_event(self, event: Any) -> None:
        pass

    def record_event(self, event: Any = None) -> Any:
        (event := event or Event()).record(self)
        return event


class Event(torch.Event):
    """Each command has ended when it is submitted, so this is only a time."""

    def __new__(cls, enable_timing: bool = False) -> Any:
        return super().__new__(cls, "xpu", enable_timing=enable_timing)

    def __init__(self, enable_timing: bool = False) -> None:
        self.enable_timing, self._seconds = enable_timing, 0.0

    def record(self, stream: Any = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, other: Any) -> float:
        if not all(event.enable_timing and event._seconds for event in (self, other)):
            raise RuntimeError("Both events must be created with 'enable_timing=True', and be recorded.")
        return float(other._seconds - self._seconds) * 1000


def _current_stream(index: int) -> tuple[int, int, int]:
    stream = torch.accelerator.current_stream(index)
    return stream.stream_id, stream.device_index, stream.device_type


def _checked(index: int) -> int:
    if index > 0:
        raise RuntimeError(f"The device index is out of range. It must be in [0, 1), but got {index}.")
    return 0


def _properties(index: int) -> SimpleNamespace:
    _checked(index)
    return SimpleNamespace(**json.loads(_device.library().esimd_device_properties()))


def _without_triton(compile: Callable[..., Any]) -> Callable[..., Any]:
    """Inductor's code for an XPU is Triton's, which needs a real one. So the traced graph runs as it is."""

    @functools.wraps(compile)
    def choose(self: object, graph: Any, inputs: Any, **options: Any) -> Any:
        values = [node.meta.get("example_value") for node in graph.graph.nodes]
        if tree_any_only(torch.Tensor, lambda tensor: tensor.is_xpu, values):
            return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)
        return compile(self, graph, inputs, **options)

    return choose


@functools.cache
def install() -> None:
    library, native = _device.library(), torch._C
    vars(native).update(
        _has_xpu=True,
        _xpu_getDeviceCount=lambda: 1,
        _xpu_getDevice=lambda: 0,
        _xpu_setDevice=_checked,
        _xpu_getArchFlags=lambda: None,
        _xpu_canDeviceAccessPeer=lambda *_: False,
        _xpu_isCurrentStreamCapturing=lambda: False,
        _xpu_getCurrentStream=_current_stream,
        _xpu_getCurrentRawStream=lambda _: library.esimd_queue(),
        _xpu_setStream=lambda **known: torch.accelerator.set_stream(torch.Stream(**known)),
        _xpu_synchronize=native._accelerator_synchronizeDevice,
        _xpu_emptyCache=native._accelerator_emptyCache,
        _xpu_memoryStats=native._accelerator_getDeviceStats,
        _xpu_getMemoryInfo=native._accelerator_getMemoryInfo,
        _xpu_resetPeakMemoryStats=native._accelerator_resetPeakStats,
        _xpu_resetAccumulatedMemoryStats=native._accelerator_resetAccumulatedStats,
    )
    vars(torch.xpu.streams).update(Stream=Stream, Event=Event)
    vars(torch.xpu).update(
        Stream=Stream,
        Event=Event,
        _cached_device_count=1,
        _exchange_device=_checked,
        _maybe_exchange_device=_checked,
        _get_device_properties=_properties,
        _xpu_isCurrentStreamCapturing=lambda: False,
    )
    vars(torch.xpu.graphs).update(_xpu_isCurrentStreamCapturing=lambda: False)
    wrapper: Any = torch._TorchCompileInductorWrapper
    wrapper.__call__ = _without_triton(wrapper.__call__)
    # Autograd has a thread for each device that it knew at its first use, which may be over.
    torch.autograd.set_multithreading_enabled(False)

    def start() -> None:
        _device.start()
        vars(torch.xpu)["_tls"].is_initializing = True  # as making a generator asks for the start again
        generator: Any = torch.Generator("xpu")
        library.esimd_set_default_generator(ctypes.c_void_p(generator._cdata))
        vars(torch.xpu)["default_generators"] = (generator,)

    vars(native)["_xpu_init"] = start
