"""All that a factor offers, against dense NumPy."""

import os
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import close
from scipy.sparse.linalg import eigsh

import tacho


def shifted(a, shift):
    return sp.csr_array(a - shift * sp.eye_array(a.shape[0]))


def neumann(a):
    return sp.csr_array(a - sp.diags_array(a.sum(axis=1)))


def test_the_method_determinant_and_inertia(spd, general):
    for a, method, hermitian in [
        (spd, "cholesky", 1),
        (shifted(spd, 2.1), "ldl", 1),
        (general, "lu", 0),
        (shifted(spd, 1j), "ldl", 0),
    ]:
        f, dense = tacho.factorize(a), a.toarray()
        assert (f.method, f.rank, f.shape, f.dtype) == (method, 36, a.shape, a.dtype)
        assert f.slogdet() == pytest.approx(tuple(np.linalg.slogdet(dense)))
        assert f.logdet == f.summary.logdet
        negative = np.sum(np.linalg.eigvalsh(dense) < 0)
        assert f.inertia == ((36 - negative, negative, 0) if hermitian else None)
        assert 0.3 < f.condition() / np.linalg.cond(dense, 1).real < 1.001


def test_transposed_and_adjoint_solves(general, b):
    a = shifted(general, 1j)
    f, dense = tacho.factorize(a), a.toarray()
    close(f.solve(b, "T"), np.linalg.solve(dense.T, b))
    close(f.as_operator().H @ b, np.linalg.solve(dense.conj().T, b))


def test_shift_and_invert_finds_inner_eigenvalues(spd, rng):
    mass = sp.diags_array(1 + rng.random(36))
    found = eigsh(spd, k=3, M=mass, sigma=2.1, OPinv=tacho.factorize(spd - 2.1 * mass).as_operator())[0]
    exact = np.linalg.eigvals(spd.toarray() / mass.diagonal()).real
    close(np.sort(found), np.sort(exact[np.argsort(abs(exact - 2.1))[:3]]))


def test_a_factor_has_its_own_matrix_and_recovers_from_a_failure(spd, b):
    f, x = tacho.factorize(spd, method="cholesky"), np.linalg.solve(spd.toarray(), b)
    spd.data *= 2
    close(f.solve(b), x)
    broken = spd.copy()
    broken[7, 7] = -1
    with pytest.raises(tacho.NotPositiveDefiniteError) as failure:
        f.refactorize(broken)
    assert failure.value.row == pickle.loads(pickle.dumps(failure.value)).row == 7
    with pytest.raises(tacho.NotFactoredError):
        f.solve(b)
    with pytest.raises(ValueError, match="complex"):
        f.refactorize(1j * spd)
    f.refactorize(spd.tocsc())
    close(f.solve(b), x / 2)
    with f:
        pass
    with pytest.raises(ValueError, match="closed"):
        f.solve(b)


def test_some_rows_are_refactored_and_solved_for(spd, general, b):
    for a in spd, general:
        f = tacho.factorize(a, changing=[3])
        a[3, 3] += 5
        f.refactorize_rows(a, [3])
        inverse = np.linalg.inv(a.toarray())
        close(f.solve_sparse([1.0, 2j], b_rows=[5, 30], x_rows=[7, 2]), inverse[np.ix_([7, 2], [5, 30])] @ [1, 2j])
        close(f.solve_sparse(sp.eye_array(36, 2, k=-4)), inverse[:, 4:6])
        close(f.solve_sparse(sp.coo_array(b)), inverse @ b)
        close(f.solve_sparse(b, x_rows=[35]), inverse[35:] @ b)
        close(f.solve_sparse([], b_rows=[]), np.zeros(36))


@pytest.mark.parametrize("scale", [1, 1 + 1j])
def test_updates_and_downdates_change_the_factor_and_its_matrix(spd, b, scale):
    w = scale * sp.coo_array(([1.0, 2, -1], ([0, 35, 7], [0, 0, 1])), shape=(36, 2))
    f, changed = tacho.factorize(spd.astype(w.dtype)), (spd + w @ w.conj().T).toarray()
    assert (f.summary.fill_growth, f.summary.reorder) == (0, False)
    f.update(w)
    close(f.matrix().toarray(), changed)
    close(pickle.loads(pickle.dumps(f)).solve(b), np.linalg.solve(changed, b))
    assert f.summary.fill_growth >= 1
    with pytest.raises(tacho.NotPositiveDefiniteError):
        f.downdate(10 * w)
    close(f.solve(b), np.linalg.solve(changed, b))
    f.downdate(w.toarray()[:, 0])
    f.downdate(sp.coo_array(w.toarray()[:, 1]))
    close(f.solve(b), np.linalg.solve(spd.toarray(), b))


def test_an_update_may_add_rows(spd, general, b):
    f, w = tacho.factorize(spd), np.r_[1.0, np.zeros(35), 2]
    for wrong in w[:35], np.r_[w, 0]:
        with pytest.raises(tacho.Error):
            f.update(wrong)
        assert f.shape == (36, 36)
    f.update(w)
    assert f.shape == f.matrix().shape == (37, 37)
    close(f.solve(w), np.linalg.solve(np.pad(spd.toarray(), (0, 1)) + np.outer(w, w), w))
    f.refactorize(spd)
    close(f.solve(b), np.linalg.solve(spd.toarray(), b))
    with pytest.raises(tacho.UnsupportedError):
        tacho.factorize(general).update(b)


def test_a_matrix_that_is_singular_to_rounding_warns_at_the_callers_line(spd, b):
    a = shifted(neumann(spd), -1e-15)
    with pytest.warns(tacho.SingularWarning) as caught:
        f = tacho.factorize(a)
    assert caught[0].filename == __file__
    f.solve(b)
    f.refactorize(a)
    with pytest.warns(tacho.SingularWarning):
        f.solve(b)
    with pytest.warns(tacho.SingularWarning):
        tacho.solve(a, b)
    f.warns = False
    f.refactorize(a)
    pickle.loads(pickle.dumps(f)).solve(b)


def test_options_reach_the_solver(spd, b):
    x = np.linalg.solve(spd.toarray(), b)
    close(tacho.solve(sp.tril(spd), b, triangle="lower", threads=None), x)
    close(tacho.solve(-spd, b, signs=-np.ones(36)), -x)
    f = tacho.factorize(spd, mixed=True, threads=1, ordering="rcm", max_memory=1e9)
    assert (f.summary.precision, f.summary.threads, f.summary.ordering) == ("mixed", 1, "rcm")
    close(f.solve(b), x)
    analysis = tacho.analyze(spd, permutation=range(35, -1, -1))
    assert analysis.nnz_l == np.count_nonzero(np.linalg.cholesky(spd.toarray()))
    assert sorted(analysis.permutation) == list(range(36))
    assert tacho.factorize(spd, analysis=analysis).phases[0].name == "factor"


def test_refinement_measures_and_improves_a_copy(general, b):
    f, x = tacho.factorize(general), np.linalg.solve(general.toarray(), b)
    rough = x.round(3)
    better, report = f.refine(rough, b)
    close(better, x)
    assert report.backward_error < 1e-14
    assert f.refine(rough, b, steps=0)[1].backward_error > 1e-6


@pytest.mark.parametrize("shape", [(36,), (36, 3)])
def test_a_real_fit_measures_the_whole_of_a_complex_residual(general, rng, shape):
    a, b = general[:, :20], rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    x, report = tacho.factorize(a).refine(np.zeros((20, *shape[1:])), b)
    close(x, np.linalg.lstsq(a.toarray(), b, rcond=None)[0])
    assert report.residual_norm == pytest.approx(np.linalg.norm(b - a @ x, axis=0).max())


def test_a_jacobian_keeps_its_zeros_in_coo_and_may_lose_its_symmetry_under_lu():
    def jacobian(corner):
        return sp.coo_array(([2.0, corner, 1, 2], ([0, 0, 1, 1], [0, 1, 0, 1])))

    f = tacho.factorize(jacobian(1), method="lu")
    with pytest.raises(tacho.PatternError, match="zeros"):
        f.refactorize(jacobian(0).todia())
    f.refactorize(jacobian(0))
    close(f.solve([2, 3]), np.ones(2))


def test_least_squares_takes_new_weights(general, b, rng):
    a, weights = general[:, :20], 1 + rng.random(36)
    dense = a.toarray()
    close(tacho.solve(a, b), np.linalg.lstsq(dense, b, rcond=None)[0])
    f = tacho.factorize(a, damping=0.5)
    f.refactorize(a, weights=weights)
    x = np.linalg.solve(dense.T * weights @ dense + 0.25 * np.eye(20), dense.T @ (weights * b))
    close(f.solve(b), x)
    close(pickle.loads(pickle.dumps(f)).solve(b), x)


def test_a_semidefinite_factor_has_a_rank_and_a_null_space(spd, b):
    a = sp.block_diag([neumann(spd), neumann(spd)])
    f = pickle.loads(pickle.dumps(tacho.factorize(a, semidefinite=True, analysis=tacho.analyze(a))))
    basis = f.null_space()
    assert f.rank == 70
    close(basis.T @ basis, np.eye(2))
    assert abs(a @ basis).max() < 1e-12
    with pytest.raises(tacho.InconsistentError):
        f.solve(np.ones(72))


def test_triangles_and_the_selected_inverse(spd, general):
    f, inverse = tacho.factorize(spd), np.linalg.inv(spd.toarray())
    close(f.solve_triangle(f.solve_triangle(np.eye(36), "T")), inverse)
    close(f.inverse_diagonal(), inverse.diagonal())
    close(f.selected_inverse(spd).toarray(), inverse * (spd.toarray() != 0))
    for shape in (3, 3), (36, 3), (36, 40):
        with pytest.raises(tacho.Error, match="where has the shape"):
            f.selected_inverse(np.eye(*shape))
    selected = f.selected_inverse().tocoo()
    assert selected.nnz >= 2 * f.summary.nnz_l - 36
    close(selected.data, inverse[selected.row, selected.col])
    with pytest.raises(tacho.UnsupportedError):
        tacho.factorize(general).inverse_diagonal()


def test_lu_parts_multiply_to_the_matrix(general):
    p = tacho.factorize(general).lu_parts()
    close((p.L @ p.U + p.below).toarray(), (p.row_scale[:, None] * general.toarray() * p.col_scale)[p.rows][:, p.cols])


def test_a_schur_complement_solves_the_whole_system(general, b):
    rows, inverse = [30, 2, 17], np.linalg.inv(2 * general.toarray())
    s = tacho.factorize_schur(general, rows)
    s.refactorize(2 * general)
    close(s.complement(), np.linalg.inv(inverse[np.ix_(rows, rows)]))
    close(s.expand(np.linalg.solve(s.complement(), s.reduce(b)), b), inverse @ b)


@pytest.mark.parametrize("dtype", "dfDF")
def test_saved_and_pickled_factors_give_the_same_bits(spd, general, b, dtype, tmp_path):
    for a in spd, shifted(spd, 2.1), general:
        f = tacho.factorize(a.astype(dtype))
        f.save(tmp_path / "f")
        for twin in tacho.load(tmp_path / "f"), pickle.loads(pickle.dumps(f)):
            assert (twin.method, twin.dtype) == (f.method, dtype)
            assert np.array_equal(twin.solve(b), f.solve(b))
            twin.refactorize(2 * a)
            close(2 * twin.solve(b), f.solve(b), 1e-3)


def test_a_missing_or_foreign_file_is_named(tmp_path):
    with pytest.raises(OSError, match="absent"):
        tacho.load(tmp_path / "absent")
    with pytest.raises(tacho.FormatError, match="test_factor"):
        tacho.load(__file__)


def test_phases_show_as_a_table(spd, b):
    f = tacho.factorize(spd, threads=1)
    f.solve(b)
    assert [phase.name for phase in f.phases][:4] == ["order", "symbolic", "factor", "solve"]
    assert repr(f.phases).split()[:5] == ["name", "seconds", "flops", "bytes", "order"]
    profile = f.profile()
    assert profile[2].efficiency == pytest.approx(profile[2].model_seconds / profile[2].seconds)
    assert "<th>efficiency</th>" in profile._repr_html_()
    assert all(advice.message for advice in f.advice())


def test_a_refused_fit_keeps_its_damping():
    a = sp.csr_array([[1.0], [1.0]])
    f = tacho.factorize(a, damping=0.0)
    with pytest.raises(tacho.PatternError):
        f.refactorize(sp.csr_array([[1.0], [0.0]]), damping=10.0)
    f.refactorize(a)
    close(f.solve([1, 1]), np.ones(1))


def test_an_operator_pickles_and_a_bare_handle_does_not():
    a = sp.csr_array([[4.0, 1], [1, 4]])
    close(pickle.loads(pickle.dumps(tacho.factorize(a).as_operator())).rmatvec([5, 5]), np.ones(2))
    for value in (tacho.analyze(a), tacho.factorize_schur(a, [0])):
        with pytest.raises(tacho.UnsupportedError):
            pickle.dumps(value)


def test_a_factor_too_large_for_memory_goes_to_a_directory(tmp_path):
    line = sp.diags([-1.0, 2.1, -1.0], [-1, 0, 1], shape=(22, 22))
    a, b = sp.kronsum(sp.kronsum(line, line), line).tocsr(), np.arange(22.0**3)
    (tmp_path / "scratch").mkdir()
    (directory,) = os.scandir(tmp_path)  # a path whose str is not its name
    f = tacho.factorize(a, max_memory=7e6, scratch=directory)
    assert f.summary.scratch_bytes > 7e6
    assert np.array_equal(f.solve(b), tacho.factorize(a).solve(b))
