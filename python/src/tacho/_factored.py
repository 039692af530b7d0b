"""What a whole factor and a partial one share."""

import math
from ctypes import byref, c_int, c_int64
from typing import Self

from ._arrays import DTYPES, Dense, DType, MatrixLike, address, operands
from ._errors import AccuracyError, Error, UnsupportedError, warn
from ._library import ROW_MAJOR, Handle, ask, call
from ._options import Options
from ._results import Inertia, Summary, warnings_from_json


class Factored:
    """A factorization, which holds its own copy of the matrix, and frees both when it is dropped."""

    shape: tuple[int, int]
    warns: bool
    """Whether the first use after each change looks for reasons to distrust the factor, which takes a solve or two."""

    def __init__(self, handle: Handle, shape: tuple[int, int], code: int, options: Options) -> None:
        self._open: Handle | None = handle
        self.shape, self._code = shape, code
        self.warns = options.get("refinement") != 0
        self._may_fall_back = bool(options.get("mixed"))
        self._forget()

    def _forget(self) -> None:
        """Note that the factorization has changed. Its warnings take a solve or two, so they wait until it is used."""
        self._unchecked = True
        self._warned: set[str] = set()

    def _check(self) -> None:
        if self._unchecked and self.warns:
            found = warnings_from_json(ask("warnings", self._handle))
            for warning in found:
                if warning.kind not in self._warned:
                    warn(warning)
            self._warned.update(warning.kind for warning in found)
            self._unchecked = self._may_fall_back

    @property
    def _handle(self) -> Handle:
        if self._open is None:
            raise Error("the factor has been closed")
        return self._open

    def _map(self, function: str, how: int, b: MatrixLike, rows: int, result_rows: int) -> Dense:
        """Call a function that computes one dense matrix from another."""
        b, x, columns = operands(b, self._code, rows, result_rows)
        try:
            call(function, self._handle, how | ROW_MAJOR, columns, address(b), rows, address(x), result_rows)
        except AccuracyError as error:
            error.solution = x
            raise
        self._check()
        return x

    def close(self) -> None:
        """Free the memory now."""
        handle, self._open = self._open, None
        if handle is not None:
            handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        closed = ", closed" if self._open is None else ""
        return f"<tacho.{type(self).__name__} of {self.shape[0]} x {self.shape[1]}, {self.dtype}{closed}>"

    @property
    def dtype(self) -> DType:
        """That of the matrix, and the precision of every result."""
        return DTYPES[self._code]

    @property
    def summary(self) -> Summary:
        """All that the factor knows of itself."""
        self._check()
        return Summary._from_json(ask("summary", self._handle))

    @property
    def method(self) -> str:
        """cholesky, ldl, lu or lsq."""
        return self.summary.method

    @property
    def rank(self) -> int:
        """Only least squares and a semidefinite factor look for one that is less than full."""
        return self.summary.rank

    @property
    def inertia(self) -> Inertia | None:
        """Only a Hermitian matrix has one."""
        return self.summary.inertia

    @property
    def logdet(self) -> float:
        """The logarithm of the determinant's modulus. Of a semidefinite factor, the zero eigenvalues are left out."""
        return self.slogdet()[1]

    def slogdet(self) -> tuple[complex, float]:
        """The determinant's sign, which may be complex, and `logdet`, as `numpy.linalg.slogdet` gives them."""
        s = self.summary
        if s.method == "lsq":
            raise UnsupportedError("a factor for least squares has no determinant")
        phase = s.determinant_phase or 0.0
        return s.determinant_sign or complex(math.cos(phase), math.sin(phase)), -math.inf if s.logdet is None else s.logdet


def shape_of(handle: Handle) -> tuple[tuple[int, int], int]:
    """The shape of a factor's matrix, and the code of its type."""
    rows, cols, code = c_int64(), c_int64(), c_int()
    call("shape", handle, byref(rows), byref(cols), byref(code))
    return (rows.value, cols.value), code.value
