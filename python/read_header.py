"""Turns posterity.h into the module by which cffi calls the library, so that no declaration is written twice.

Usage: read_header.py HEADER MODULE
"""

import re
import sys
from pathlib import Path

import cffi

header = Path(sys.argv[1]).read_text()
ffi = cffi.FFI()
ffi.cdef(re.sub(r"(?ms)^#ifdef __cplusplus.*?^#endif|^#[^\n]*", "", header))
ffi.set_source("posterity._header", None)
ffi.emit_python_code(sys.argv[2])
