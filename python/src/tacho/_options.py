"""The keyword arguments of a factorization."""

from collections.abc import Mapping
from os import PathLike, fsencode
from typing import TYPE_CHECKING, Literal, TypedDict

from numpy.typing import ArrayLike

from ._arrays import address, integers, reals
from ._errors import Error
from ._library import Handle, call, make

if TYPE_CHECKING:
    from ._analysis import Analysis


class Options(TypedDict, total=False):
    """One that does not apply is an error. None leaves one at its default."""

    method: Literal["auto", "cholesky", "ldl", "lu", "lsq"] | None
    triangle: Literal["lower", "upper"] | None
    """It stands for a Hermitian matrix, and the other is ignored."""
    analysis: "Analysis | None"
    """One of the same pattern, which spares the ordering."""
    ordering: Literal["auto", "nd", "amd", "rcm", "natural"] | None
    permutation: ArrayLike | None
    """Entry k is the row that is eliminated k-th."""
    classes: ArrayLike | None
    """One for each row: lower classes are eliminated first."""
    changing: ArrayLike | None
    """Rows that `Factor.refactorize_rows` will be given: they are ordered last."""
    factorizations: int | None
    """How many the ordering should be worth."""
    seed: int | None
    threshold: float | None
    """Of pivoting, up to 0.5."""
    signs: ArrayLike | None
    """1 or -1 for each row: factor A + regularization diag(signs) without pivoting."""
    regularization: float | None
    shift: float | None
    floor: float | None
    """Factor A + shift I, and take out the rows whose pivots are under floor times their diagonal entry."""
    semidefinite: bool | None
    """Accept a singular Hermitian matrix, and find its rank."""
    weights: ArrayLike | None
    damping: float | None
    """Least squares minimizes the sum of weights |b - Ax|^2, plus damping^2 |x|^2."""
    mixed: bool | None
    """Factor in single precision, and refine to double."""
    refinement: int | None
    """The most steps that a solve takes. With 0 a factor neither refines, checks nor warns."""
    threads: int | None
    max_memory: int | None
    """Refuse a factor of more bytes."""
    scratch: str | PathLike[str] | None
    """A directory that takes such a factor instead."""


_INTEGER_LISTS = ("permutation", "classes", "changing", "signs")


def c_text(value: str | bytes | PathLike[str], what: str) -> bytes:
    """A word or a path, as the system spells it."""
    if b"\0" in (text := fsencode(value)):
        raise Error(f"{what} has a null byte: {value!r}")
    return text


def options_handle(options: Options) -> Handle | None:
    if not options:
        return None
    handle = make("options_new")
    given: Mapping[str, object] = options
    for name, value in given.items():
        if name not in Options.__annotations__:
            raise Error(f"there is no option {name}={value!r}; expected one of {', '.join(Options.__annotations__)}")
        if value is None:
            continue
        if name == "analysis":
            if not isinstance(analysis := getattr(value, "_handle", None), Handle):
                raise Error("the option analysis: expected the result of tacho.analyze")
            call("options_set_analysis", handle, analysis)
        elif name in _INTEGER_LISTS:
            rows = integers(value, name)
            call("options_set_integers", handle, name.encode(), len(rows), address(rows))
        elif name == "weights":
            weights = reals(value, name)
            call("options_set_reals", handle, name.encode(), len(weights), address(weights))
        else:
            text = c_text(value if isinstance(value, bytes | PathLike) else str(value), f"the option {name}")
            call("options_set", handle, name.encode(), text)
    return handle
