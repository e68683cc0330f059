"""Puts Cleat's library into this process, and fetches the functions of cleat.h from it.

A process keeps the first libOpenCL.so.1 that it opens, so Cleat must be opened before pyopencl is.
pyopencl's own wheel needs a loader with another name, such as libOpenCL-1a2b3c4d.so.1.0.0. That
loader is still opened, but the calls go to Cleat, since the dynamic linker looks in the libraries
that were opened with RTLD_GLOBAL first.
"""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


class TooLateError(RuntimeError):
    """The process already has another OpenCL loader."""


@functools.cache
def load() -> ctypes.CDLL:
    """Return the Cleat that the process has, as under `cleat run`, or else open the wheel's."""
    file = _loader_in_use()
    if file is not None and not _is_cleat(file):
        raise TooLateError(
            f"this process already has another OpenCL loader, {file}. Call cleat.activate() before "
            "importing pyopencl or anything else that uses OpenCL, or start Python with `cleat run`."
        )
    library = ctypes.CDLL(file or str(FOLDER / "lib/libOpenCL.so.1"), ctypes.RTLD_GLOBAL)
    ctypes.CDLL(str(FOLDER / "lib/cleat-run/libOpenCL.so"))  # the name that some modules dlopen
    _keep_drivers_of_environment()
    return library


def load_function(name: str, *parameters: Any) -> Callable[..., int]:
    """Load Cleat, and return that function of cleat.h, which has parameters of these ctypes types."""
    look_up = load().clGetExtensionFunctionAddress
    look_up.argtypes = [ctypes.c_char_p]
    look_up.restype = ctypes.c_void_p
    return ctypes.CFUNCTYPE(ctypes.c_int32, *parameters)(look_up(name.encode()))


def _keep_drivers_of_environment() -> None:
    # Cleat then also searches where pyopencl's own loader would have: in a conda environment, or a wheel.
    os.environ["CLEAT_RUN"] = "1"
    # pyopencl sets this when it is imported, which may be after the report has loaded the drivers.
    pyopencl = None if "pyopencl" in sys.modules else importlib.util.find_spec("pyopencl")
    if pyopencl is not None and pyopencl.origin is not None:
        os.environ["PYOPENCL_HOME"] = os.path.dirname(pyopencl.origin)


def _loader_in_use() -> str | None:
    """Return the file of the loader that pyopencl uses, or would get. A look-up in a library also
    searches the libraries that it needs.
    """
    global_symbols = ctypes.CDLL(None)
    # A library that needs one of these names gets the copy that is already open.
    libraries = [_if_open("libOpenCL.so.1"), _if_open("libOpenCL.so"), global_symbols]
    # Without a global loader, an imported pyopencl has the one that it needs, whatever its name.
    if "pyopencl._cl" in sys.modules and not hasattr(global_symbols, "clGetPlatformIDs"):
        libraries.insert(0, _if_open(str(sys.modules["pyopencl._cl"].__file__)))
    for library in libraries:
        if library is not None and hasattr(library, "clGetPlatformIDs"):
            return _file_that_defines(library.clGetPlatformIDs)
    return None


def _if_open(name: str) -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return None


class _DlInfo(ctypes.Structure):
    _fields_ = (
        ("file", ctypes.c_char_p),
        ("base", ctypes.c_void_p),
        ("symbol", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
    )


def _file_that_defines(symbol: object) -> str:
    info = _DlInfo()
    ctypes.CDLL(None).dladdr(symbol, ctypes.byref(info))
    return os.fsdecode(info.file)


def _is_cleat(file: str) -> bool:
    # Asking another loader for the function would make it load its drivers, which might crash.
    try:
        return b"clChooseDeviceCLEAT" in Path(file).read_bytes()
    except OSError:
        return False
