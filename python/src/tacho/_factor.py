"""Solving and factoring."""

import copy
import dataclasses
import functools
import json
import math
import os
from collections.abc import Callable
from ctypes import byref, c_double
from typing import Literal, TypeAlias, Unpack

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator

from . import _arrays as arrays
from ._arrays import Dense, Matrix, MatrixLike, address
from ._errors import AccuracyError, Error, ForkError, UnsupportedError, warn
from ._factored import Factored, shape_of
from ._library import ROW_MAJOR, Handle, ask, call, make
from ._options import Options, c_text, options_handle
from ._results import Advice, LUParts, Phase, Phases, Refinement, warnings_from_json

Trans: TypeAlias = Literal["N", "T", "H"]
_Stored: TypeAlias = "NDArray[np.uint8] | sp.csr_array"


def _operation(trans: Trans) -> int:
    if trans not in ("N", "T", "H"):
        raise Error(f'trans is {trans!r}; expected "N", "T" or "H"')
    return "NTH".index(trans)


def solve(A: MatrixLike, b: MatrixLike, **options: Unpack[Options]) -> Dense:
    """Solve A x = b, for b of one or two dimensions; unless A is square, by least squares.

    The solution is refined and checked. It is in single precision only if both A and b are.
    """
    a, b = Matrix(A), arrays.as_array(b, "b")
    code = a.code & (arrays.type_code(b, "b") | arrays.COMPLEX)
    rows, cols = a.shape
    b, x, columns = arrays.operands(b, code, rows, cols)
    blocks = ROW_MAJOR, columns, address(b), rows, address(x), cols
    try:
        doubts = ask("solve_once", a.handle(code), options_handle(options), *blocks)
    except AccuracyError as error:
        error.solution = x
        raise
    for warning in warnings_from_json(doubts):
        warn(warning)
    return x


def factorize(A: MatrixLike, **options: Unpack[Options]) -> "Factor":
    """Factor A by the method that suits it: Cholesky, LDL', LU or, unless it is square, least squares."""
    a = Matrix(A)
    f = Factor(make("factorize", a.handle(a.code), options_handle(options)), a.shape, a.code, options)
    f._check()
    return f


def load(path: str | os.PathLike[str], **options: Unpack[Options]) -> "Factor":
    """Read a factor that `Factor.save` or the command wrote. It takes the options refinement, threads, max_memory and scratch."""
    handle = make("load", c_text(path, "the path"), options_handle(options))
    f = Factor(handle, *shape_of(handle), options)
    f._may_fall_back = f._unchecked = f.warns and f.summary.precision == "mixed"
    return f


class Factor(Factored):
    """A factorization by any method. Only `factorize` and `load` make one. Threads may share it, and it pickles."""

    def __init__(self, handle: Handle, shape: tuple[int, int], code: int, options: Options) -> None:
        super().__init__(handle, shape, code, options)
        self._analysis = options.pop("analysis", None)
        if scratch := options.get("scratch"):
            options["scratch"] = os.fspath(scratch)
        self._options = copy.deepcopy(options) if options else options

    def solve(self, b: MatrixLike, trans: Trans = "N") -> Dense:
        """Solve A x = b, or with the transpose ("T") or the adjoint ("H"). Many columns at once are much faster."""
        rows, cols = self.shape
        return self._map("solve", 0, b, rows, cols) if trans == "N" else self._map("solve", _operation(trans), b, cols, rows)

    def solve_sparse(self, b: MatrixLike, b_rows: ArrayLike | None = None, x_rows: ArrayLike | None = None) -> Dense:
        """Return the rows `x_rows` of the solution, for right-hand sides that are b in the rows `b_rows`, and else zero.

        None is all the rows; a sparse b tells its own. With two short lists this reads little of the factor.
        """
        if b_rows is None and sp.issparse(b):
            b, b_rows = arrays.stored_rows(arrays.summable(b), self.shape[0])
        given = None if b_rows is None else arrays.integers(b_rows, "b_rows")
        wanted = None if x_rows is None else arrays.integers(x_rows, "x_rows")
        rows, cols = self.shape[0] if given is None else len(given), self.shape[1] if wanted is None else len(wanted)
        b, x, columns = arrays.operands(b, self._code, rows, cols)
        blocks = address(b), len(b), address(given), address(x), len(x), address(wanted)
        call("solve_sparse", self._handle, ROW_MAJOR, columns, *blocks)
        self._check()
        return x

    def solve_triangle(self, b: MatrixLike, trans: Trans = "N") -> Dense:
        """Solve with G, or G', of a Cholesky factor A = G'G. For standard normal b, the first has the covariance inv(A)."""
        return self._map("solve_triangle", _operation(trans), b, *self.shape)

    def as_operator(self) -> LinearOperator:
        """inv(A), for SciPy's eigensolvers and iterative methods. It follows the factor through refactorizations."""
        adjoint = functools.partial(self.solve, trans="H")
        rows, cols = self.shape
        return LinearOperator(
            (cols, rows), matvec=self.solve, matmat=self.solve, rmatvec=adjoint, rmatmat=adjoint, dtype=self.dtype
        )

    def refine(self, x: ArrayLike, b: MatrixLike, steps: int = 20) -> tuple[Dense, Refinement]:
        """Return a better solution than x, and its errors. With no steps it only measures."""
        if not isinstance(steps, int | np.integer) or not 0 <= steps < 2**31:
            raise Error(f"steps is {steps!r}; expected a whole number, 0 or more")
        rows, cols = self.shape
        x, b = arrays.alike(arrays.vectors(x, self._code, cols, "x").copy(), arrays.vectors(b, self._code, rows), "x")
        report = self._refine(x, b, steps)
        if report.residual_norm and b.dtype != self.dtype:
            pairs = zip(np.atleast_2d(x.T), np.atleast_2d(b.T), strict=True)
            report = dataclasses.replace(report, residual_norm=max(self._complex_residual(*pair) for pair in pairs))
        return x, report

    def _refine(self, x: Dense, b: Dense, steps: int) -> Refinement:
        blocks = ROW_MAJOR, arrays.columns(b, self._code), address(b), len(b), address(x), len(x)
        return Refinement(**json.loads(ask("refine", self._handle, steps, *blocks)))

    def _complex_residual(self, x: Dense, b: Dense) -> float:
        """That of one column, of which a real factor measures the two parts apart."""
        parts = (self._refine(part(x).copy(), part(b).copy(), 0).residual_norm for part in (np.real, np.imag))
        return math.hypot(*(math.inf if norm is None else norm for norm in parts))

    def refactorize(self, A: MatrixLike, *, weights: ArrayLike | None = None, damping: float | None = None) -> None:
        """Factor a matrix of the same pattern, in the same storage. Another pattern leaves the factor as it was.

        A fit that was made with weights or a damping may be given new ones.
        """
        a = Matrix(A)
        if weights is None and damping is None:
            self._change("refactorize", a)
            return
        before = self._options.get("weights"), self._options.get("damping") or 0.0
        self._refit(before[0] if weights is None else weights, before[1] if damping is None else damping)
        try:
            self._change("refactorize", a)
        except Error:
            self._refit(*before)
            raise

    def refactorize_rows(self, A: MatrixLike, rows: ArrayLike) -> None:
        """`refactorize` for a matrix that has changed only in these rows. It redoes what depends on them.

        A change in another row costs time, and is never missed. Without the option `changing`, the first call redoes all.
        """
        rows = arrays.integers(rows, "rows")
        self._change("refactorize_rows", Matrix(A), len(rows), address(rows))

    def update(self, W: MatrixLike) -> None:
        """Change a Cholesky factor of A into that of A + W W'. W is a matrix or one vector, with entries anywhere.

        If it has more rows than A, then A first grows by rows of zeros. After an error the factor is as it was.
        """
        self._change("update", Matrix(arrays.as_columns(W)))

    def downdate(self, W: MatrixLike) -> None:
        """`update` for A - W W', which must be positive definite."""
        self._change("downdate", Matrix(arrays.as_columns(W)))

    def _change(self, function: str, a: Matrix, *arguments: int | None) -> None:
        handle = self._handle
        self._forget()
        try:
            call(function, handle, a.handle(self._code), *arguments)
        finally:  # Ctrl-C may come after the change has been made
            if a.shape[0] != self.shape[0]:
                self.shape = shape_of(handle)[0]

    def matrix(self) -> sp.csr_array:
        """A copy of the factor's matrix, with all updates and downdates, and whole or one triangle as it was given."""
        return arrays.take_matrix(make("factored_matrix", self._handle), "a", self.dtype, self.shape)

    def _refit(self, weights: ArrayLike | None, damping: float) -> None:
        own = None if weights is None else arrays.reals(weights, "weights").copy()
        if own is not None and len(own) != self.shape[0]:
            raise Error(f"there are {len(own)} weights, and the matrix has {self.shape[0]} rows")
        call("set_fit", self._handle, address(own), float(damping))
        self._options.update({"weights": own, "damping": damping})

    def condition(self) -> float:
        """Estimate the condition number in the 1-norm, from below, in about five solves."""
        estimate = c_double()
        call("condition", self._handle, byref(estimate))
        return estimate.value

    def null_space(self) -> Dense:
        """An orthonormal basis, as columns. It takes a semidefinite factor, or one for least squares that is not wide."""
        basis, rows = arrays.take(make("null_space", self._handle), "basis", self.dtype), self.shape[1]
        return basis.reshape(basis.size // max(1, rows), rows).T

    def inverse_diagonal(self) -> Dense:
        """The diagonal of inv(A), from a Cholesky factor."""
        diagonal = np.empty(self.shape[0], self.dtype)
        call("inverse_diagonal", self._handle, len(diagonal), address(diagonal))
        return diagonal

    def selected_inverse(self, where: "MatrixLike | None" = None) -> sp.csr_array:
        """The entries of inv(A) on the pattern of a Cholesky factor, which includes A's, or of `where` within that."""
        pattern = None if where is None else Matrix(where)
        if pattern and pattern.shape != self.shape:
            raise Error(f"where has the shape {pattern.shape}; expected {self.shape}")
        result = make("selected_inverse", self._handle, pattern and pattern.handle(pattern.code))
        return arrays.take_matrix(result, "inverse", self.dtype, self.shape)

    def lu_parts(self) -> LUParts:
        """Copy an LU factor as matrices."""
        result = make("lu_parts", self._handle)
        lower, upper, below = (arrays.take_matrix(result, name, self.dtype, self.shape) for name in ("l", "u", "below"))
        rows, cols, ends = (arrays.take_integers(result, name) for name in ("rows", "cols", "block_ends"))
        row_scale, col_scale = (arrays.take(result, name, arrays.DTYPES[0]) for name in ("row_scale", "col_scale"))
        return LUParts(lower, upper, below, rows, cols, ends, row_scale, col_scale)

    @property
    def phases(self) -> Phases:
        """The time and the work of the latest run of each phase."""
        return self._phases(with_model=False)

    def profile(self) -> Phases:
        """The phases, each against the model of this machine. The first use on a machine measures that, for two seconds."""
        return self._phases(with_model=True)

    def _phases(self, with_model: bool) -> Phases:
        return Phases(Phase(**phase) for phase in json.loads(ask("phases", self._handle, with_model)))

    def advice(self) -> list[Advice]:
        """What would make the phases faster, by that model. A good run gets none."""
        return [Advice(**advice) for advice in json.loads(ask("advice", self._handle))]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the factor and its matrix, whole or not at all, for `load` and the command, in every later release."""
        call("save", self._handle, c_text(path, "the path"))

    def __reduce__(self) -> tuple[Callable[..., "Factor"], tuple[_Stored, tuple[int, int], int, Options], dict[str, bool]]:
        stored: _Stored
        options = self._options.copy()
        try:
            stored = arrays.take(make("serialize", self._handle), "bytes", np.dtype(np.uint8))
        except UnsupportedError:  # the format has no place for this method, so the copy is factored again
            stored = self.matrix()
            if analysis := self._analysis:
                options.update({"permutation": analysis.permutation, "triangle": analysis._triangle})
        return _unpickle, (stored, self.shape, self._code, options), {"warns": self.warns}


def _unpickle(stored: _Stored, shape: tuple[int, int], code: int, options: Options) -> Factor:
    """Stored pickles name this function, so it keeps its place and its arguments."""
    try:
        if isinstance(stored, np.ndarray):
            loading: Options = {"refinement": options.get("refinement"), "threads": options.get("threads")}
            handle = make("deserialize", stored.size, address(stored), options_handle(loading))
        else:
            handle = make("factorize", Matrix(stored).handle(code), options_handle(options))
    except ForkError:  # a pool waits for ever on a task that fails to unpickle, so the error waits for the first use
        handle = Handle()
    return Factor(handle, shape, code, options)
