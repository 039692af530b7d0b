/* The functions of tacho.h. Each forwards to Go, which a forked child must never enter. */
#include "_cgo_export.h"

/* A handle is a number in a pointer's clothes, and Go has no const. */
#define ID(handle) ((uintptr_t)(handle))
#define NEW(handle) ((handle) ? *(handle) = NULL, (GoUintptr *)(handle) : NULL)
#define IN(pointer) ((void *)(pointer))

#define FORWARD(function, ...)                               \
    host_thread *t = host_enter();                           \
    int code = t ? function(t, __VA_ARGS__) : host_refusal(); \
    if (t) host_leave(t);                                    \
    return code

/* The same for a call whose first argument receives a handle. */
#define MAKE(function, handle, ...) \
    GoUintptr *made = NEW(handle);  \
    FORWARD(function, made, __VA_ARGS__)

void tacho_free(void *handle) {
    if (handle && !host_forked()) goFree(ID(handle));
}

int tacho_matrix_new(tacho_matrix **a, int format, int64_t rows, int64_t cols,
                     const void *starts, const void *indices, const void *values) {
    MAKE(goMatrixNew, a, format, rows, cols, IN(starts), IN(indices), IN(values));
}

int tacho_options_new(tacho_options **o) {
    GoUintptr *made = NEW(o);
    FORWARD(goOptionsNew, made);
}

int tacho_options_set(tacho_options *o, const char *name, const char *value) {
    FORWARD(goOptionsSet, ID(o), IN(name), IN(value));
}

int tacho_options_set_integers(tacho_options *o, const char *name, int64_t count, const int64_t *values) {
    FORWARD(goOptionsSetIntegers, ID(o), IN(name), count, IN(values));
}

int tacho_options_set_reals(tacho_options *o, const char *name, int64_t count, const double *values) {
    FORWARD(goOptionsSetReals, ID(o), IN(name), count, IN(values));
}

int tacho_options_set_analysis(tacho_options *o, const tacho_analysis *s) { FORWARD(goOptionsSetAnalysis, ID(o), ID(s)); }

int tacho_analyze(tacho_analysis **s, const tacho_matrix *a, const tacho_options *o) { MAKE(goAnalyze, s, ID(a), ID(o)); }

int tacho_analysis_summary(const tacho_analysis *s, const char **json) { FORWARD(goAnalysisSummary, ID(s), IN(json)); }

int tacho_analysis_permutation(const tacho_analysis *s, int64_t *rows) { FORWARD(goAnalysisPermutation, ID(s), rows); }

int tacho_factorize(tacho_factor **f, const tacho_matrix *a, const tacho_options *o) { MAKE(goFactorize, f, ID(a), ID(o)); }

int tacho_refactorize(tacho_factor *f, const tacho_matrix *a) { FORWARD(goRefactorize, ID(f), ID(a)); }

int tacho_refactorize_rows(tacho_factor *f, const tacho_matrix *a, int64_t count, const int64_t *rows) {
    FORWARD(goRefactorizeRows, ID(f), ID(a), count, IN(rows));
}

int tacho_update(tacho_factor *f, const tacho_matrix *w) { FORWARD(goUpdate, ID(f), ID(w)); }

int tacho_downdate(tacho_factor *f, const tacho_matrix *w) { FORWARD(goDowndate, ID(f), ID(w)); }

int tacho_set_fit(tacho_factor *f, const double *weights, double damping) { FORWARD(goSetFit, ID(f), IN(weights), damping); }

int tacho_solve(const tacho_factor *f, int how, int64_t nrhs, const void *b, int64_t ldb, void *x, int64_t ldx) {
    FORWARD(goSolve, ID(f), how, nrhs, IN(b), ldb, x, ldx);
}

int tacho_solve_sparse(const tacho_factor *f, int layout, int64_t nrhs, const void *b, int64_t b_count, const int64_t *b_rows,
                       void *x, int64_t x_count, const int64_t *x_rows) {
    FORWARD(goSolveSparse, ID(f), layout, nrhs, IN(b), b_count, IN(b_rows), x, x_count, IN(x_rows));
}

int tacho_solve_once(const tacho_matrix *a, const tacho_options *o, int layout, int64_t nrhs,
                     const void *b, int64_t ldb, void *x, int64_t ldx, const char **warnings) {
    FORWARD(goSolveOnce, ID(a), ID(o), layout, nrhs, IN(b), ldb, x, ldx, IN(warnings));
}

int tacho_refine(const tacho_factor *f, int steps, int layout, int64_t nrhs,
                 const void *b, int64_t ldb, void *x, int64_t ldx, const char **json) {
    FORWARD(goRefine, ID(f), steps, layout, nrhs, IN(b), ldb, x, ldx, IN(json));
}

int tacho_solve_triangle(const tacho_factor *f, int how, int64_t nrhs, const void *b, int64_t ldb, void *x, int64_t ldx) {
    FORWARD(goSolveTriangle, ID(f), how, nrhs, IN(b), ldb, x, ldx);
}

int tacho_shape(const tacho_factor *f, int64_t *rows, int64_t *cols, int *type) { FORWARD(goShape, ID(f), rows, cols, type); }

int tacho_summary(const tacho_factor *f, const char **json) { FORWARD(goSummary, ID(f), IN(json)); }

int tacho_warnings(const tacho_factor *f, const char **json) { FORWARD(goWarnings, ID(f), IN(json)); }

int tacho_phases(const tacho_factor *f, int with_model, const char **json) { FORWARD(goPhases, ID(f), with_model, IN(json)); }

int tacho_advice(const tacho_factor *f, const char **json) { FORWARD(goAdvice, ID(f), IN(json)); }

int tacho_condition(const tacho_factor *f, double *condition) { FORWARD(goCondition, ID(f), condition); }

int tacho_inverse_diagonal(const tacho_factor *f, int64_t n, void *diagonal) { FORWARD(goInverseDiagonal, ID(f), n, diagonal); }

int tacho_arrays_bytes(const tacho_arrays *r, const char *name, int64_t *bytes) { FORWARD(goArraysBytes, ID(r), IN(name), bytes); }

int tacho_arrays_copy(const tacho_arrays *r, const char *name, void *buffer) { FORWARD(goArraysCopy, ID(r), IN(name), buffer); }

int tacho_factored_matrix(tacho_arrays **r, const tacho_factor *f) { MAKE(goFactoredMatrix, r, ID(f)); }

int tacho_null_space(tacho_arrays **r, const tacho_factor *f) { MAKE(goNullSpace, r, ID(f)); }

int tacho_selected_inverse(tacho_arrays **r, const tacho_factor *f, const tacho_matrix *where) {
    MAKE(goSelectedInverse, r, ID(f), ID(where));
}

int tacho_lu_parts(tacho_arrays **r, const tacho_factor *f) { MAKE(goLUParts, r, ID(f)); }

int tacho_save(const tacho_factor *f, const char *path) { FORWARD(goSave, ID(f), IN(path)); }

int tacho_load(tacho_factor **f, const char *path, const tacho_options *o) { MAKE(goLoad, f, IN(path), ID(o)); }

int tacho_serialize(tacho_arrays **r, const tacho_factor *f) { MAKE(goSerialize, r, ID(f)); }

int tacho_deserialize(tacho_factor **f, int64_t count, const void *bytes, const tacho_options *o) {
    MAKE(goDeserialize, f, count, IN(bytes), ID(o));
}

int tacho_factorize_schur(tacho_factor **f, const tacho_matrix *a, int64_t count, const int64_t *rows, const tacho_options *o) {
    MAKE(goFactorizeSchur, f, ID(a), count, IN(rows), ID(o));
}

int tacho_factorize_mpi(tacho_factor **f, int communicator, const tacho_matrix *rows, const tacho_options *o) {
    MAKE(goFactorizeMPI, f, communicator, ID(rows), ID(o));
}

int tacho_schur_complement(const tacho_factor *f, int layout, void *s, int64_t lds) {
    FORWARD(goSchurComplement, ID(f), layout, s, lds);
}

int tacho_schur_reduce(const tacho_factor *f, int layout, int64_t nrhs, const void *b, int64_t ldb, void *g, int64_t ldg) {
    FORWARD(goSchurReduce, ID(f), layout, nrhs, IN(b), ldb, g, ldg);
}

int tacho_schur_expand(const tacho_factor *f, int layout, int64_t nrhs, const void *b, int64_t ldb,
                       const void *x2, int64_t ldx2, void *x, int64_t ldx) {
    FORWARD(goSchurExpand, ID(f), layout, nrhs, IN(b), ldb, IN(x2), ldx2, x, ldx);
}
