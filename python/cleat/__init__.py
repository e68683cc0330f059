"""Cleat for Python: an OpenCL device that works, or the reason why there is none.

    import cleat
    cleat.activate()  # before pyopencl is imported
    import pyopencl

    context = pyopencl.Context([cleat.choose_device("gpu,cpu", timeout=10)])

This module only wraps the functions of cleat.h, which make every decision.
"""

from __future__ import annotations

import ctypes
import json
import math
from typing import TYPE_CHECKING, Any

from cleat import _library
from cleat._library import TooLateError

if TYPE_CHECKING:
    import pyopencl

__all__ = ["NoDeviceError", "TooLateError", "activate", "choose_device", "report"]

# From CL/cl.h and cleat.h.
_SUCCESS = 0
_DEVICE_NOT_FOUND = -1
_OUT_OF_HOST_MEMORY = -6
_INVALID_VALUE = -30
_REPORT_AS_TEXT = 0
_REPORT_AS_JSON = 1
_LONGEST_TIME_LIMIT_MS = 2**32 - 1


class NoDeviceError(RuntimeError):
    """No device matched the terms and worked in time. The message says why for each."""


def activate() -> None:
    """Make Cleat the OpenCL loader of this process. It loads no driver, and may be called again.

    Raises TooLateError if the process already has another loader, as after importing pyopencl.
    """
    _library.load()


def choose_device(terms: str | None = None, timeout: float | None = None) -> pyopencl.Device:
    """Return the first device that meets the terms and has run a kernel in a child process.

    The terms are those of CLEAT_DEVICES, such as "gpu&opencl>=1.2,cpu". None means any device.
    The timeout, in seconds, bounds all waiting for children. With None, Cleat's usual time-outs apply.

    Raises NoDeviceError if there is no such device, and ValueError if an argument makes no sense.
    It calls activate() first.
    """
    if terms is not None and not isinstance(terms, str):
        raise TypeError(f'the terms must be one string, such as "gpu,cpu", not {terms!r}')
    if terms is not None and "\0" in terms:
        raise ValueError("the terms contain a null character")
    time_limit_ms = _time_limit_ms(timeout)
    choose = _library.load_function(
        "clChooseDeviceCLEAT", ctypes.c_char_p, ctypes.c_uint32, ctypes.POINTER(ctypes.c_void_p)
    )
    import pyopencl  # only now, so that it binds to Cleat

    device = ctypes.c_void_p()
    code = choose(None if terms is None else terms.encode(), time_limit_ms, ctypes.byref(device))
    if code == _DEVICE_NOT_FOUND:
        problem = f"no working device matches {terms!r}" if terms else "no device works"
        raise NoDeviceError(f"{problem}. Cleat's report:\n{_report_text(_REPORT_AS_TEXT)}")
    if code == _INVALID_VALUE:
        raise ValueError(f"one of the terms {terms!r} makes no sense")
    _raise_unless_success(code)
    assert device.value is not None  # as cleat.h promises on success
    return pyopencl.Device.from_int_ptr(device.value)


def report() -> dict[str, Any]:
    """Return what happened to each driver in this process, with the fields of `cleat --json`.

    It calls activate() first, and loads the drivers if nothing has yet. It does not need pyopencl.
    """
    fields: dict[str, Any] = json.loads(_report_text(_REPORT_AS_JSON))
    return fields


def _time_limit_ms(timeout: float | None) -> int:
    if timeout is None:
        return 0
    if math.isnan(timeout) or timeout <= 0:
        raise ValueError(f"the timeout must be a positive number of seconds, or None, not {timeout}")
    return math.ceil(min(timeout * 1000, _LONGEST_TIME_LIMIT_MS))


def _report_text(flags: int) -> str:
    get_report = _library.load_function(
        "clGetLoaderReportCLEAT",
        ctypes.c_uint64,
        ctypes.c_void_p,
        ctypes.c_size_t,
        ctypes.c_char_p,
        ctypes.POINTER(ctypes.c_size_t),
    )
    while True:
        size = ctypes.c_size_t()
        _raise_unless_success(get_report(flags, None, 0, None, ctypes.byref(size)))
        text = ctypes.create_string_buffer(size.value)
        code = get_report(flags, None, size, text, None)
        # Another thread's choice can make the report longer between the two calls.
        if code != _INVALID_VALUE:
            _raise_unless_success(code)
            return text.value.decode()


def _raise_unless_success(code: int) -> None:
    if code == _OUT_OF_HOST_MEMORY:
        raise MemoryError
    if code != _SUCCESS:
        raise RuntimeError(f"Cleat gave the OpenCL error {code}")
