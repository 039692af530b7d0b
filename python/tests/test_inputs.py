"""Any form of a system gives the answer of dense LAPACK, or an error that names the cause."""

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import close

import tacho


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_every_format(general, b, form, kind):
    close(tacho.solve(getattr(sp, f"{form}_{kind}")(general), b), np.linalg.solve(general.toarray(), b))


@pytest.mark.parametrize("form", ["csr", "coo"])
def test_boolean_duplicates_are_true(form):
    a = sp.csr_array((np.array([True] * 3), [0, 0, 1], [0, 2, 3]), shape=(2, 2)).asformat(form)
    close(tacho.solve(a, [1, 1]), np.ones(2))
    assert a.nnz == 3


def test_what_single_precision_cannot_hold_is_refused():
    a = sp.diags_array(np.array([1e-30, 1e-30], "f"))
    f = tacho.factorize(a)
    for call in (lambda: f.solve([1e-50, 1e-44]), lambda: f.solve([1e60, 1]), lambda: f.refactorize(1e-30 * a.astype(float))):
        with pytest.raises(tacho.Error, match="range of single"):
            call()
    assert f.solve([1e-30, 1e-300]) == pytest.approx([1, 0])


@pytest.mark.parametrize(("wrong", "text"), [(np.ma.masked_array([1, 0], [True, False]), "masked"), ([1, [0, 1]], "no array")])
def test_no_argument_may_be_masked_or_ragged(wrong, text):
    f, fit = tacho.factorize(EYE), tacho.factorize(EYE, damping=0)
    for call in (
        f.solve,
        f.update,
        tacho.factorize,
        lambda v: f.solve_sparse(ONES, x_rows=v),
        lambda v: fit.refactorize(EYE, weights=v),
        lambda v: tacho.solve(EYE, ONES, weights=v),
        lambda v: tacho.solve(EYE, ONES, permutation=v),
    ):
        with pytest.raises(tacho.Error, match=text):
            call(wrong)


def test_odd_steps_and_unknown_options_are_refused():
    f = tacho.factorize(np.eye(2))
    for steps in (2.0, -1, 2**32):
        with pytest.raises(tacho.Error, match="steps"):
            f.refine([0, 0], [1, 1], steps)
    for options in ({"foo": None}, {"method": "lu\0x"}):
        with pytest.raises(tacho.Error, match="option"):
            tacho.factorize(np.eye(2), **options)


def test_dense_matrices_lists_and_sparse_right_hand_sides():
    close(tacho.solve([[2, 1], [0, 4]], [4, 8]), np.array([1.0, 2.0]))
    close(tacho.solve(2 * np.eye(2, dtype=np.float16), sp.eye_array(2)), np.eye(2) / 2)
    assert tacho.solve(sp.csr_array((0, 0)), np.empty(0)).shape == (0,)


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("form", [sp.csr_array, sp.csc_array])
def test_unsorted_duplicate_read_only_entries_are_summed_and_left_alone(general, b, form, index):
    clean = form(general)
    f = tacho.factorize(clean)
    order = np.concatenate([np.r_[lo:hi, lo:hi][::-1] for lo, hi in zip(clean.indptr, clean.indptr[1:], strict=False)])
    a = form((clean.data[order] / 2, clean.indices[order], 2 * clean.indptr), shape=clean.shape)
    a.indices, a.indptr = a.indices.astype(index), a.indptr.astype(index)
    inputs = [a.data, a.indices, a.indptr, b]
    before = [array.copy() for array in inputs]
    for array in inputs:
        array.flags.writeable = False
    x = f.solve(b)
    f.refactorize(a)
    close(f.solve(b), x)
    assert np.array_equal(tacho.solve(a, b), x)
    assert all(map(np.array_equal, [a.data, a.indices, a.indptr, b], before))


@pytest.mark.parametrize(("value", "total"), [(np.int8(100), 200), (np.True_, 1)])
@pytest.mark.parametrize("form", ["csr", "coo"])
def test_narrow_duplicates_sum_alike_in_a_and_b(form, value, total):
    twice = sp.csr_array((np.array([value, value]), [0, 0], [0, 2])).asformat(form)
    if form == "csr":
        twice.indptr, twice.indices = twice.indptr.astype(np.int64), twice.indices.astype(np.int32)
    f = tacho.factorize(twice)
    for x in f.solve([[total]]), f.solve(twice), f.solve_sparse(twice), tacho.solve([[total]], twice):
        close(x, np.ones((1, 1)))
    assert twice.data.tolist() == [value, value]
    assert twice.dtype == value.dtype


@pytest.mark.parametrize("form", [sp.csr_array, sp.csc_array])
def test_patterns_of_one_size_are_not_confused(form):
    upper = form([[1.0, 2], [0, 4]])
    f = tacho.factorize(upper)
    close(tacho.solve(form(upper.T), [1, 6]), np.ones(2))
    with pytest.raises(tacho.PatternError):
        f.refactorize(form(upper.T))
    close(f.solve([3, 4]), np.ones(2))


@pytest.mark.parametrize(
    ("matrix", "rhs", "result"),
    ["ddd", "fff", "fdd", "dfd", "lld", "fld", "dDD", "fFF", "FfF", "FdD", "DdD", "DDD"],
)
def test_types_combine_as_in_numpy(general, rng, matrix, rhs, result):
    a = ((10 + 3j * (matrix in "FD")) * general).toarray()
    b = 10 * rng.standard_normal((36, 2)) + 1j * rng.standard_normal((36, 2))
    a, b = (a if matrix in "FD" else a.real).astype(matrix), (b if rhs in "FD" else b.real).astype(rhs)
    x = tacho.solve(sp.csr_array(a), b)
    assert x.dtype == result
    close(x, np.linalg.solve(a.astype("D"), b.astype("D")), 1e3 * np.finfo(result).eps)


def test_right_hand_sides_in_any_layout(general, rng):
    f, wide = tacho.factorize(general), rng.standard_normal((72, 6))
    unaligned = np.frombuffer(b"\0" + wide[:36, 0].tobytes(), offset=1)
    layouts = [wide[:36], np.asfortranarray(wide[:36]), wide[::-2, ::2], wide[::2, 1], wide[:36, :1], wide[:36, :0]]
    for b in [*layouts, wide[:36].astype(">f8"), np.broadcast_to(1.0, (36, 3)), unaligned]:
        close(f.solve(b), np.linalg.solve(general.toarray(), b))


EYE, ONES = sp.eye_array(2, format="csr"), np.ones(2)


def tampered(**arrays):
    a = EYE.copy()
    for name, values in arrays.items():
        setattr(a, name, np.array(values))
    return a


@pytest.mark.parametrize(
    ("a", "b", "options", "error", "text"),
    [
        (EYE, np.ones(3), {}, ValueError, r"shape \(3,\); expected \(2,\)"),
        (EYE, 1.0, {}, ValueError, "shape"),
        (EYE, ["a", "b"], {}, ValueError, "expected numbers"),
        (ONES, ONES, {}, ValueError, "two dimensions"),
        (tampered(indices=[0, 7]), ONES, {}, ValueError, "index 7"),
        (tampered(indptr=[0, 1, 9]), ONES, {}, ValueError, "indptr"),
        (tampered(indptr=[0, 9, 2]), ONES, {}, ValueError, "rise"),
        (tampered(data=[1, np.inf]), ONES, {}, tacho.NotFiniteError, "Inf"),
        (EYE, [1, np.nan], {}, tacho.NotFiniteError, "NaN"),
        (EYE, ONES, {"treads": 1}, ValueError, "treads.*threads"),
        (EYE, ONES, {"method": "qr"}, ValueError, "qr.*cholesky"),
        (EYE, ONES, {"permutation": [0.5, 1]}, ValueError, "whole numbers"),
        (EYE, ONES, {"permutation": [1, 1]}, ValueError, "permutation"),
        (EYE, ONES, {"max_memory": 1}, tacho.LimitError, "needs"),
        (EYE, ONES, {"max_memory": 1, "scratch": "."}, tacho.LimitError, "with the option scratch,"),
        (EYE, ONES, {"method": "lu", "damping": 1}, ValueError, "the option weights or damping:"),
        (EYE, ONES, {"method": "lu", "triangle": "lower"}, ValueError, "the option triangle: LU takes a whole matrix$"),
        (np.ones((2, 2)), ONES, {}, np.linalg.LinAlgError, "singular"),
        (-EYE, ONES, {"method": "cholesky"}, tacho.NotPositiveDefiniteError, "not positive definite"),
        ([[1, 2], [3, 4]], ONES, {"method": "ldl"}, tacho.NotSymmetricError, "symmetric"),
        (1e-200 * EYE, 1e200 * ONES, {}, np.linalg.LinAlgError, "overflows"),
    ],
)
def test_failures_name_their_cause(a, b, options, error, text):
    with pytest.raises(error, match=text):
        tacho.solve(a, b, **options)


@pytest.mark.parametrize(
    "word", ["Options.ScratchDir", "the option MaxMemory", "the option Fit", ", which crs.Matrix.Hermitian makes of a triangle"]
)
def test_a_message_quotes_the_users_text_unchanged(tmp_path, word):
    with pytest.raises(tacho.FileError) as missing:
        tacho.load(tmp_path / word)
    with pytest.raises(tacho.Error) as unknown:
        tacho.solve(EYE, ONES, method=word)
    assert str(tmp_path / word) in str(missing.value)
    assert f'"{word}"' in str(unknown.value)


@pytest.mark.parametrize(
    ("name", "value"), [("max_memory", 1), ("scratch", "."), ("refinement", 1), ("mixed", True), ("damping", 1), ("floor", 0.01)]
)
def test_an_option_that_does_not_apply_has_the_name_that_was_typed(name, value):
    with pytest.raises(tacho.Error, match=rf"^the option [a-z_, ]*{name}: an analysis does not take it$"):
        tacho.analyze(EYE, **{name: value})
