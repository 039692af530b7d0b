"""libtacho, through ctypes, which releases the GIL in each call."""

import ctypes
import functools
import threading
from collections.abc import Callable
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import NoReturn

from ._errors import ERRORS, Error, ForkError, PatternError, UnsupportedError

# The constants of tacho.h.
CSC, INT64 = 4, 8
ROW_MAJOR = 4
_INTERRUPTED = 15

# Its functions that return a code, by their arguments: pointer, string, int, long (64 bits) and double.
_ARGUMENTS = {"p": c_void_p, "s": c_char_p, "i": c_int, "l": c_int64, "d": c_double}
_SIGNATURES = {
    "stop_on_sigint": "i",
    "matrix_new": "pillppp",
    "options_new": "p",
    "options_set": "pss",
    "options_set_integers": "pslp",
    "options_set_reals": "pslp",
    "options_set_analysis": "pp",
    "analyze": "ppp",
    "analysis_summary": "pp",
    "analysis_permutation": "pp",
    "factorize": "ppp",
    "refactorize": "pp",
    "refactorize_rows": "pplp",
    "update": "pp",
    "downdate": "pp",
    "set_fit": "ppd",
    "solve": "pilplpl",
    "solve_sparse": "pilplpplp",
    "solve_once": "ppilplplp",
    "refine": "piilplplp",
    "solve_triangle": "pilplpl",
    "shape": "pppp",
    "summary": "pp",
    "warnings": "pp",
    "phases": "pip",
    "advice": "pp",
    "condition": "pp",
    "inverse_diagonal": "plp",
    "arrays_bytes": "psp",
    "arrays_copy": "psp",
    "factored_matrix": "pp",
    "null_space": "pp",
    "selected_inverse": "ppp",
    "lu_parts": "pp",
    "save": "ps",
    "load": "psp",
    "serialize": "pp",
    "deserialize": "plpp",
    "factorize_schur": "pplpp",
    "factorize_mpi": "pipp",
    "schur_complement": "pipl",
    "schur_reduce": "pilplpl",
    "schur_expand": "pilplplpl",
}


class Handle(c_void_p):
    """A handle of any kind, which is freed when it is dropped."""

    _free: Callable[["Handle"], None]

    def close(self) -> None:
        if self.value:
            self._free(self)
            self.value = None

    def __reduce__(self) -> NoReturn:
        raise UnsupportedError("only a Factor can be pickled or copied")

    def __del__(self) -> None:
        self.close()


@functools.cache
def _library() -> ctypes.CDLL:
    """Load at the first call, not at import: until then the process may fork."""
    library = ctypes.CDLL(str(Path(__file__).with_name("libtacho.so")))
    for name, signature in _SIGNATURES.items():
        function = getattr(library, "tacho_" + name)
        function.argtypes = [_ARGUMENTS[letter] for letter in signature]
    library.tacho_error_message.restype = c_char_p
    library.tacho_error_row.restype = c_int64
    library.tacho_free.argtypes, library.tacho_free.restype = [c_void_p], None
    Handle._free = library.tacho_free
    return library


class _Thread(threading.local):
    """Python delivers Ctrl-C to the main thread, so only its calls stop for one."""

    library: ctypes.CDLL | None = None

    def join(self) -> ctypes.CDLL:
        self.library = _library()
        self.library.tacho_stop_on_sigint(threading.current_thread() is threading.main_thread())
        return self.library


_thread = _Thread()


def call(name: str, *arguments: object) -> None:
    """Call tacho_NAME, and raise its error."""
    library = _thread.library or _thread.join()
    function = getattr(library, "tacho_" + name)
    while (code := function(*arguments)) == _INTERRUPTED:
        pass  # Python's handler runs here. If that raises nothing, the program wants to go on.
    if code:
        raise _error(library, code)


def _error(library: ctypes.CDLL, code: int) -> Error:
    kind, message = ERRORS.get(code, Error), library.tacho_error_message().decode(errors="replace")
    if kind is ForkError:
        message += '; start processes with multiprocessing.get_context("spawn"), or before the first call of tacho'
    elif kind is PatternError:
        message += "; if only its zeros differ, store them in CSR, CSC or COO: sums, DIA and dense arrays drop them"
    error = kind(message)
    if (row := library.tacho_error_row()) >= 0:
        error.row = row
    return error


def make(name: str, *arguments: object) -> Handle:
    """Call a function whose first argument receives a handle."""
    handle = Handle()
    call(name, byref(handle), *arguments)
    return handle


def ask(name: str, *arguments: object) -> bytes:
    """Call a function whose last argument receives JSON."""
    text = c_char_p()
    call(name, *arguments, byref(text))
    return text.value or b""
