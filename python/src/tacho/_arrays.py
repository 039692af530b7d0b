"""NumPy's and SciPy's arrays, to the library and back. Nothing here changes an input."""

import copy
from ctypes import addressof, byref, c_char, c_int64
from typing import TypeAlias, TypeVar, cast

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from ._errors import Error
from ._library import CSC, INT64, Handle, call, make

Dense: TypeAlias = NDArray[np.inexact]
DType: TypeAlias = np.dtype[np.inexact]
MatrixLike: TypeAlias = "sp.sparray | sp.spmatrix | ArrayLike"
"""A sparse array or matrix of any format, or a dense one."""

_from_buffer = c_char.from_buffer
_Scalar = TypeVar("_Scalar", bound=np.generic)

# The scalar types, in the order of their codes: 1 makes one single, and 2 complex.
DTYPES: tuple[DType, ...] = (np.dtype("d"), np.dtype("f"), np.dtype("D"), np.dtype("F"))
SINGLE, COMPLEX = 1, 2
_CODES = {"d": 0, "f": SINGLE, "e": SINGLE, "D": COMPLEX, "F": SINGLE | COMPLEX} | dict.fromkeys("?bBhHiIlLqQ", 0)


def type_code(array: NDArray[np.generic], what: str) -> int:
    """The code of the type that an array is solved in."""
    try:
        return _CODES[array.dtype.char]
    except KeyError:
        raise Error(f"{what} has the type {array.dtype}; expected numbers of at most double precision") from None


def packed(array: NDArray[np.generic], dtype: np.dtype[_Scalar]) -> NDArray[_Scalar]:
    """The array in C's order and alignment, and in this type: itself, if it is so already."""
    result = np.asarray(array, dtype, order="C")
    return result if result.flags.aligned else result.copy()


def rounded(array: NDArray[np.generic], code: int, what: str) -> Dense:
    """`packed`, unless single precision would lose the largest entry of a column."""
    if code & SINGLE and array.dtype.char in "dD":
        largest, single = np.abs(array).max(axis=0, initial=0), np.finfo(np.float32)
        if np.any(np.isfinite(largest) & (largest != 0) & ((largest < single.tiny) | (largest > single.max))):
            raise Error(f"{what} is outside the range of single precision, which the factor has; factor the matrix in double")
    return packed(array, DTYPES[code])


def address(array: NDArray[np.generic] | None) -> int | None:
    """That of a packed array, which the caller keeps alive."""
    if array is None:
        return None
    try:
        return addressof(_from_buffer(array))  # a third of the time of the plain way
    except (TypeError, ValueError):  # it is read-only, or empty
        return array.ctypes.data


def as_array(values: object, what: str) -> NDArray[np.generic]:
    """Every dense argument enters here."""
    if type(values) is np.ndarray:
        return values
    if sp.issparse(values):
        return np.asarray(summable(values).toarray())
    if np.ma.is_masked(values):
        raise Error(f"{what} has masked entries; fill them first")
    try:
        return np.asarray(values)
    except ValueError as error:
        raise Error(f"{what} is no array: {error}") from None


def summable(sparse: object) -> sp.coo_array:
    """The entries, such that sums of duplicates are right: integers do not wrap round, and Booleans stay True."""
    a = cast("sp.coo_array", sparse)
    entries = copy.copy(a) if a.format == "coo" else a.copy().tocoo()  # SciPy's copy gives the indices one type
    if entries.dtype.kind == "b":
        entries = entries.copy()
        entries.sum_duplicates()
    elif entries.dtype.kind in "iu":
        entries.data = entries.data.astype(float)
    return entries


def as_columns(w: MatrixLike) -> MatrixLike:
    """A matrix as it is, and a vector as one column."""
    if not sp.issparse(w):
        w = as_array(w, "W")
    return w.reshape((w.shape[0], 1)) if w.ndim == 1 else w


class Matrix:
    """A matrix as compressed arrays, whose lengths have been checked."""

    def __init__(self, a: MatrixLike) -> None:
        if not sp.issparse(a):
            a = as_array(a, "the matrix")
        if a.ndim != 2:
            raise Error(f"the matrix has the shape {a.shape}; expected two dimensions")
        if isinstance(a, np.ndarray):
            rows = sp.csr_array(packed(a, DTYPES[type_code(a, "the matrix")]))
        elif a.dtype.kind == "b" or (a.format == "coo" and a.dtype.kind in "iu"):
            rows = summable(a).tocsr()
        elif a.format in ("csr", "csc"):
            rows = a
        else:
            rows = a.tocsr()
        self.shape: tuple[int, int] = rows.shape
        self.code = type_code(rows.data, "the matrix")
        self._by_columns = str(rows.format) == "csc"
        self._starts, self._indices, self._values = rows.indptr, rows.indices, rows.data
        entries = min(self._indices.size, self._values.size)
        if self._starts.shape != (self.shape[self._by_columns] + 1,) or self._starts[-1] > entries:
            raise Error(f"the indptr of the matrix does not fit its shape {self.shape} and its {entries} entries")

    def handle(self, code: int) -> Handle:
        """The library's copy, in the type of this code."""
        if self.code & ~code & COMPLEX:
            raise Error("the matrix is complex, and the factor is real")
        narrow = self._starts.itemsize <= 4 and self._indices.itemsize <= 4
        index = _INT32 if narrow else _INT64
        starts, indices = packed(self._starts, index), packed(self._indices, index)
        values = rounded(self._values, code, "the matrix")
        form = code | CSC * self._by_columns | INT64 * (not narrow)
        return make("matrix_new", form, *self.shape, address(starts), address(indices), address(values))


_INT32: np.dtype[np.signedinteger] = np.dtype(np.int32)
_INT64: np.dtype[np.signedinteger] = np.dtype(np.int64)


def vectors(b: MatrixLike, code: int, rows: int, what: str = "b") -> Dense:
    """One or several vectors for a factor of this type. For a real factor they may be complex: see `columns`."""
    array = as_array(b, what)
    if not 1 <= array.ndim <= 2 or len(array) != rows:
        raise Error(f"{what} has the shape {array.shape}; expected ({rows},) or ({rows}, k)")
    return rounded(array, code | type_code(array, what) & COMPLEX, what)


def stored_rows(entries: sp.coo_array, rows: int) -> tuple[NDArray[np.generic], NDArray[np.signedinteger]]:
    """The rows of a sparse b that hold entries, and their numbers."""
    if entries.ndim > 2 or entries.shape[0] != rows:
        raise Error(f"b has the shape {entries.shape}; expected ({rows},) or ({rows}, k)")
    numbers, places = np.unique(entries.coords[0], return_inverse=True)
    block = np.zeros((len(numbers), *entries.shape[1:]), DTYPES[type_code(entries.data, "b")])
    np.add.at(block.reshape(-1), places * entries.shape[1] + entries.col if entries.ndim == 2 else places, entries.data)
    return block, numbers


def alike(x: Dense, b: Dense, what: str) -> tuple[Dense, Dense]:
    """Two sets of vectors that go together, in one type."""
    if x.shape[1:] != b.shape[1:]:
        raise Error(f"{what} has the shape {x.shape}, and b has {b.shape}; expected as many columns")
    dtype = x.dtype if x.itemsize > b.itemsize else b.dtype
    return packed(x, dtype), packed(b, dtype)


def columns(b: Dense, code: int) -> int:
    """The columns that a factor of this type sees. Packed by rows, a complex column is two real ones."""
    count: int = b.shape[1] if b.ndim == 2 else 1
    return count * b.itemsize // DTYPES[code].itemsize


def operands(b: MatrixLike, code: int, rows: int, result_rows: int) -> tuple[Dense, Dense, int]:
    """b as `vectors`, room for the result, and their `columns`."""
    if type(b) is np.ndarray and b.dtype is DTYPES[code] and b.shape == (rows,) and b.flags.carray:
        return b, np.empty(result_rows, b.dtype), 1  # after a long solve, each further call would miss the cache
    b = vectors(b, code, rows)
    return b, np.empty((result_rows, *b.shape[1:]), b.dtype), columns(b, code)


def integers(values: object, what: str) -> NDArray[np.signedinteger]:
    array = cast("NDArray[np.floating]", as_array(values, what))
    whole = array.dtype.kind in "iu" or (array.dtype.kind == "f" and np.all((abs(array) < 2**31) & (array == np.trunc(array))))
    if array.ndim != 1 or not whole:
        raise Error(f"{what} has the shape {array.shape} and the type {array.dtype}; expected a list of whole numbers")
    return packed(array, _INT64)


def reals(values: object, what: str) -> Dense:
    array = as_array(values, what)
    if array.ndim != 1 or type_code(array, what) & COMPLEX:
        raise Error(f"{what} has the shape {array.shape} and the type {array.dtype}; expected a list of real numbers")
    return packed(array, DTYPES[0])


def take(result: Handle, name: str, dtype: np.dtype[_Scalar]) -> NDArray[_Scalar]:
    """Copy one of the arrays of a result."""
    size = c_int64()
    call("arrays_bytes", result, name.encode(), byref(size))
    array = np.empty(size.value // dtype.itemsize, dtype)
    call("arrays_copy", result, name.encode(), address(array))
    return array


def take_integers(result: Handle, name: str) -> NDArray[np.signedinteger]:
    return take(result, name, _INT64)


def take_matrix(result: Handle, name: str, dtype: DType, shape: tuple[int, int]) -> sp.csr_array:
    indices, starts = take_integers(result, name + ".indices"), take_integers(result, name + ".starts")
    return sp.csr_array((take(result, name + ".values", dtype), indices, starts), shape=shape)
