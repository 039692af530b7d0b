"""What tacho.h offers and the package has no use for."""

import itertools
import re
from ctypes import c_void_p
from pathlib import Path

import numpy as np
import pytest
from conftest import close

import tacho
from tacho import _errors, _library
from tacho._library import call, make

HEADER = (Path(__file__).parents[2] / "capi" / "tacho.h").read_text()
C = {name: int(value) for name, value in re.findall(r"TACHO_(\w+) = (\d+)", HEADER)}
TYPES = {"DOUBLE": "d", "FLOAT": "f", "COMPLEX_DOUBLE": "D", "COMPLEX_FLOAT": "F"}


def test_the_package_declares_what_the_header_does():
    def letter(parameter):
        return "s" if re.match(r"const char \*\w", parameter) else "p" if "*" in parameter else letters[parameter.split()[0]]

    letters = {"int": "i", "int64_t": "l", "double": "d"}
    declared = re.findall(r"^int tacho_(\w+)\((.*?)\);", HEADER, re.MULTILINE | re.DOTALL)
    assert {name: "".join(map(letter, re.split(r",\s*", text))) for name, text in declared} == _library._SIGNATURES
    assert _errors.ERRORS[C["FORKED"]] is tacho.ForkError


@pytest.mark.parametrize(("scalar", "form", "bits", "base"), list(itertools.product(TYPES, ["CSR", "CSC"], [32, 64], [0, 1])))
def test_every_format_solves_column_major_blocks(general, rng, scalar, form, bits, base):
    dtype = TYPES[scalar]
    a = (general * (1 + 2j if dtype in "DF" else 1)).astype(dtype).asformat(form.lower())
    dense, x = a.toarray(), np.full((40, 35), 7, dtype, order="F")
    starts, indices = (array.astype(f"int{bits}") + base for array in (a.indptr, a.indices))
    flags = C[scalar] | C[form] | C[f"INT{bits}"] | C[f"BASE{base}"]
    matrix = make("matrix_new", flags, 36, 36, starts.ctypes, indices.ctypes, a.data.ctypes)
    starts[:], indices[:], a.data[:] = -1, -1, np.nan
    f = make("factorize", matrix, None)
    matrix.close()
    x[:36] = b = rng.standard_normal((36, 35))
    call("solve", f, C["ADJOINT"], 35, x.ctypes, 40, x.ctypes, 40)
    close(x[:36], np.linalg.solve(dense.conj().T, b), 1e3 * np.finfo(dtype).eps)
    assert np.all(x[36:] == 7)


def test_misuse_is_an_error(spd, b):
    f, stale, schur = tacho.factorize(spd), make("options_new"), tacho.factorize_schur(spd, [0])
    dangling = c_void_p(stale.value)
    stale.close()
    for text, arguments in {
        "NULL, or has been freed": (dangling, 0, 1, b.ctypes, 36, b.ctypes, 36),
        "wrong kind": (make("options_new"), 0, 1, b.ctypes, 36, b.ctypes, 36),
        "Schur": (schur._handle, 0, 1, b.ctypes, 36, b.ctypes, 36),
        "flags 3": (f._handle, 3, 1, b.ctypes, 36, b.ctypes, 36),
        "-1 columns": (f._handle, 0, -1, b.ctypes, 36, b.ctypes, 36),
        "leading dimension of b is 35": (f._handle, 0, 1, b.ctypes, 35, b.ctypes, 36),
        "x is NULL": (f._handle, 0, 1, b.ctypes, 36, None, 36),
        "wild pointer": (f._handle, 0, 1, 8, 36, b.ctypes, 36),
    }.items():
        with pytest.raises(tacho.Error, match=text):
            call("solve", *arguments)
