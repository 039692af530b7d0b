"""Schur complements."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays as arrays
from ._arrays import Dense, Matrix, MatrixLike, address
from ._factored import Factored
from ._library import ROW_MAJOR, Handle, call, make
from ._options import Options, options_handle


class Schur(Factored):
    """A factorization that stops short of a set of rows. Only `factorize_schur` makes one.

    With 2 for the set and 1 for the rest, A x = b becomes S x2 = g, where S = A22 - A21 inv(A11) A12 and
    g = b2 - A21 inv(A11) b1. The summary is of A11.
    """

    def __init__(self, handle: Handle, a: Matrix, set_rows: int, options: Options) -> None:
        super().__init__(handle, a.shape, a.code, options)
        self._set_rows = set_rows

    def refactorize(self, A: MatrixLike) -> None:
        """Factor a matrix of the same pattern, for the same set."""
        self._forget()
        call("refactorize", self._handle, Matrix(A).handle(self._code))

    def complement(self) -> Dense:
        """Return S."""
        s = np.empty((self._set_rows, self._set_rows), self.dtype)
        call("schur_complement", self._handle, ROW_MAJOR, address(s), len(s))
        self._check()
        return s

    def reduce(self, b: MatrixLike) -> Dense:
        """Return g."""
        return self._map("schur_reduce", 0, b, self.shape[0], self._set_rows)

    def expand(self, x2: ArrayLike, b: MatrixLike) -> Dense:
        """Return the whole solution, given its part on the set."""
        n, code = self.shape[0], self._code
        x2, b = arrays.alike(arrays.vectors(x2, code, self._set_rows, "x2"), arrays.vectors(b, code, n), "x2")
        x = np.empty_like(b)
        blocks = address(b), n, address(x2), len(x2), address(x), n
        call("schur_expand", self._handle, ROW_MAJOR, arrays.columns(b, code), *blocks)
        self._check()
        return x


def factorize_schur(A: MatrixLike, rows: ArrayLike, **options: Unpack[Options]) -> Schur:
    """Eliminate every row but the given ones. Only A11 must be nonsingular."""
    a, rows = Matrix(A), arrays.integers(rows, "rows")
    s = Schur(make("factorize_schur", a.handle(a.code), len(rows), address(rows), options_handle(options)), a, len(rows), options)
    s._check()
    return s
