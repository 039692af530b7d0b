"""Holds the Python package to the names, the signatures and the pickles of release 2.

Each line of python.txt is a name and its facts. A later release may add names and facts, but takes none away.
`python test_python.py` prints today's lines.
"""

import inspect
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

import tacho

TESTDATA = Path(__file__).with_name("testdata")
PROTOCOLS = ("__enter__", "__exit__", "_repr_html_")
PREFIXES = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**", "KEYWORD_ONLY": "*:", "POSITIONAL_ONLY": "/:"}


def parameters(function: Callable[..., object]) -> list[str]:
    """Each with its place, or * if it takes none, and its default; and how many a call must give."""
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    facts = [f"requires:{sum(p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in given)}"]
    for place, p in enumerate(given):
        prefix = PREFIXES.get(p.kind.name)
        facts.append((prefix or f"{place}:") + p.name + ("" if p.default is p.empty else f"={p.default!r}"))
    return facts


def members(value: object) -> Iterator[tuple[str, list[str]]]:
    """Those of a class, or of an instance for a class that sets some in its constructor."""
    kind = value if isinstance(value, type) else type(value)
    own = [base for base in kind.__mro__ if base.__module__.startswith("tacho")]
    for name in sorted({name for base in own for name in [*vars(base), *inspect.get_annotations(base)]} | set(vars(value))):
        if not name.startswith("_") or name in PROTOCOLS:
            member = getattr(kind, name, None)
            yield name, ["method", *parameters(member)] if inspect.isfunction(member) else ["attribute"]


def facts() -> Iterator[tuple[str, list[str]]]:
    one = np.eye(2)
    instances = {type(made): made for made in (tacho.analyze(one), tacho.factorize(one), tacho.factorize_schur(one, [0]))}
    for name in tacho.__all__:
        value = getattr(tacho, name)
        if inspect.isfunction(value):
            yield name, ["function", *parameters(value)]
            continue
        bases = [
            base for base in value.__mro__[1:-1] if not base.__module__.startswith("tacho") or base.__name__ in tacho.__all__
        ]
        yield name, ["class", *(f"is:{base.__name__}" for base in bases)]
        if issubclass(value, tuple) and hasattr(value, "_fields"):
            yield f"{name}.unpacks", [",".join(value._fields)]
        for member, known in members(instances.get(value, value)):
            yield f"{name}.{member}", known


def test_every_name_keeps_its_facts() -> None:
    today = dict(facts())
    pinned = (line.split() for line in (TESTDATA / "python.txt").read_text().splitlines())
    assert [f"{name} {fact}" for name, *known in pinned for fact in known if fact not in today.get(name, [])] == []


def unpickled(name: str) -> tuple[tacho.Factor, np.ndarray]:
    f: tacho.Factor = pickle.loads((TESTDATA / f"{name}.pickle").read_bytes())
    return f, scipy.sparse.coo_array(scipy.io.mmread(TESTDATA / f"{name}.mtx", spmatrix=False)).toarray()


def test_a_pickle_that_holds_its_factor_solves() -> None:
    f, a = unpickled("circuit")
    x = np.arange(30.0)
    assert (f.method, f.summary.threads) == ("lu", 1)
    assert np.allclose(f.solve(a @ x), x, rtol=0, atol=1e-10)


def test_a_pickle_that_holds_its_matrix_keeps_its_weights_and_damping() -> None:
    f, a = unpickled("tall")
    weighted, b = a.T * np.loadtxt(TESTDATA / "weights.mtx", skiprows=2), np.arange(15.0)
    assert np.allclose(f.solve(b), np.linalg.solve(weighted @ a + 0.25 * np.eye(9), weighted @ b), rtol=0, atol=1e-10)


if __name__ == "__main__":
    for name, known in facts():
        print(name, *known)
