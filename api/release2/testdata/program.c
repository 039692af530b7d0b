/* Holds tacho.h and libtacho to release 2. It compiles only while each constant keeps its value and each function its type,
 * links only while the library has them all, and then asks for each name that crosses as text.
 * Every struct is opaque, so there is no layout to keep. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tacho.h>

#define CONSTANT(name, value) _Static_assert(name == value, #name " has changed");
#define FUNCTION(result, name, ...)                                                                        \
    _Static_assert(_Generic(name, result (*)(__VA_ARGS__): 1, default: 0), #name " has changed its type"); \
    result (*pinned_##name)(__VA_ARGS__) = name;

CONSTANT(TACHO_OK, 0)
CONSTANT(TACHO_INVALID, 1)
CONSTANT(TACHO_NOT_FINITE, 2)
CONSTANT(TACHO_NOT_SYMMETRIC, 3)
CONSTANT(TACHO_PATTERN, 4)
CONSTANT(TACHO_SINGULAR, 5)
CONSTANT(TACHO_NOT_DEFINITE, 6)
CONSTANT(TACHO_INCONSISTENT, 7)
CONSTANT(TACHO_INACCURATE, 8)
CONSTANT(TACHO_OVERFLOW, 9)
CONSTANT(TACHO_NOT_FACTORED, 10)
CONSTANT(TACHO_UNSUPPORTED, 11)
CONSTANT(TACHO_LIMIT, 12)
CONSTANT(TACHO_FORMAT, 13)
CONSTANT(TACHO_IO, 14)
CONSTANT(TACHO_INTERRUPTED, 15)
CONSTANT(TACHO_FORKED, 16)
CONSTANT(TACHO_INTERNAL, 17)
CONSTANT(TACHO_DOUBLE, 0)
CONSTANT(TACHO_FLOAT, 1)
CONSTANT(TACHO_COMPLEX_DOUBLE, 2)
CONSTANT(TACHO_COMPLEX_FLOAT, 3)
CONSTANT(TACHO_CSR, 0)
CONSTANT(TACHO_CSC, 4)
CONSTANT(TACHO_INT32, 0)
CONSTANT(TACHO_INT64, 8)
CONSTANT(TACHO_BASE0, 0)
CONSTANT(TACHO_BASE1, 16)
CONSTANT(TACHO_PLAIN, 0)
CONSTANT(TACHO_TRANSPOSED, 1)
CONSTANT(TACHO_ADJOINT, 2)
CONSTANT(TACHO_COLUMN_MAJOR, 0)
CONSTANT(TACHO_ROW_MAJOR, 4)

FUNCTION(void, tacho_free, void *)
FUNCTION(const char *, tacho_error_message, void)
FUNCTION(int64_t, tacho_error_row, void)
FUNCTION(void, tacho_interrupt, void)
FUNCTION(int, tacho_stop_on_sigint, int)
FUNCTION(int, tacho_matrix_new, tacho_matrix **, int, int64_t, int64_t, const void *, const void *, const void *)
FUNCTION(int, tacho_options_new, tacho_options **)
FUNCTION(int, tacho_options_set, tacho_options *, const char *, const char *)
FUNCTION(int, tacho_options_set_integers, tacho_options *, const char *, int64_t, const int64_t *)
FUNCTION(int, tacho_options_set_reals, tacho_options *, const char *, int64_t, const double *)
FUNCTION(int, tacho_options_set_analysis, tacho_options *, const tacho_analysis *)
FUNCTION(int, tacho_analyze, tacho_analysis **, const tacho_matrix *, const tacho_options *)
FUNCTION(int, tacho_analysis_summary, const tacho_analysis *, const char **)
FUNCTION(int, tacho_analysis_permutation, const tacho_analysis *, int64_t *)
FUNCTION(int, tacho_factorize, tacho_factor **, const tacho_matrix *, const tacho_options *)
FUNCTION(int, tacho_refactorize, tacho_factor *, const tacho_matrix *)
FUNCTION(int, tacho_refactorize_rows, tacho_factor *, const tacho_matrix *, int64_t, const int64_t *)
FUNCTION(int, tacho_update, tacho_factor *, const tacho_matrix *)
FUNCTION(int, tacho_downdate, tacho_factor *, const tacho_matrix *)
FUNCTION(int, tacho_set_fit, tacho_factor *, const double *, double)
FUNCTION(int, tacho_solve, const tacho_factor *, int, int64_t, const void *, int64_t, void *, int64_t)
FUNCTION(int, tacho_solve_sparse, const tacho_factor *, int, int64_t, const void *, int64_t, const int64_t *, void *, int64_t, const int64_t *)
FUNCTION(int, tacho_solve_once, const tacho_matrix *, const tacho_options *, int, int64_t, const void *, int64_t, void *, int64_t, const char **)
FUNCTION(int, tacho_refine, const tacho_factor *, int, int, int64_t, const void *, int64_t, void *, int64_t, const char **)
FUNCTION(int, tacho_solve_triangle, const tacho_factor *, int, int64_t, const void *, int64_t, void *, int64_t)
FUNCTION(int, tacho_shape, const tacho_factor *, int64_t *, int64_t *, int *)
FUNCTION(int, tacho_summary, const tacho_factor *, const char **)
FUNCTION(int, tacho_warnings, const tacho_factor *, const char **)
FUNCTION(int, tacho_phases, const tacho_factor *, int, const char **)
FUNCTION(int, tacho_advice, const tacho_factor *, const char **)
FUNCTION(int, tacho_condition, const tacho_factor *, double *)
FUNCTION(int, tacho_inverse_diagonal, const tacho_factor *, int64_t, void *)
FUNCTION(int, tacho_arrays_bytes, const tacho_arrays *, const char *, int64_t *)
FUNCTION(int, tacho_arrays_copy, const tacho_arrays *, const char *, void *)
FUNCTION(int, tacho_factored_matrix, tacho_arrays **, const tacho_factor *)
FUNCTION(int, tacho_null_space, tacho_arrays **, const tacho_factor *)
FUNCTION(int, tacho_selected_inverse, tacho_arrays **, const tacho_factor *, const tacho_matrix *)
FUNCTION(int, tacho_lu_parts, tacho_arrays **, const tacho_factor *)
FUNCTION(int, tacho_save, const tacho_factor *, const char *)
FUNCTION(int, tacho_load, tacho_factor **, const char *, const tacho_options *)
FUNCTION(int, tacho_serialize, tacho_arrays **, const tacho_factor *)
FUNCTION(int, tacho_deserialize, tacho_factor **, int64_t, const void *, const tacho_options *)
FUNCTION(int, tacho_factorize_schur, tacho_factor **, const tacho_matrix *, int64_t, const int64_t *, const tacho_options *)
FUNCTION(int, tacho_schur_complement, const tacho_factor *, int, void *, int64_t)
FUNCTION(int, tacho_schur_reduce, const tacho_factor *, int, int64_t, const void *, int64_t, void *, int64_t)
FUNCTION(int, tacho_schur_expand, const tacho_factor *, int, int64_t, const void *, int64_t, const void *, int64_t, void *, int64_t)
FUNCTION(int, tacho_factorize_mpi, tacho_factor **, int, const tacho_matrix *, const tacho_options *)

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "release 2 had %s; the last error is \"%s\"\n", what, tacho_error_message());
        exit(1);
    }
}

#define CALL(call) require((call) == TACHO_OK, #call)
#define EACH(word, ...) for (const char *const *word = (const char *const[]){__VA_ARGS__, NULL}; *word; word++)

static void has_key(const char *json, const char *key) {
    char quoted[64];
    snprintf(quoted, sizeof quoted, "\"%s\":", key);
    require(strstr(json, quoted) != NULL, quoted);
}

#define KEYS(call, ...)                             \
    do {                                            \
        const char *json;                           \
        CALL(call);                                 \
        EACH(key, __VA_ARGS__) has_key(json, *key); \
    } while (0)

#define ARRAYS(call, ...)                                                                         \
    do {                                                                                          \
        tacho_arrays *r;                                                                          \
        int64_t bytes;                                                                            \
        CALL(call);                                                                               \
        EACH(name, __VA_ARGS__) require(tacho_arrays_bytes(r, *name, &bytes) == TACHO_OK, *name); \
    } while (0)

#define SPARSE(name) name ".starts", name ".indices", name ".values"

static void options(void) {
    tacho_options *o;
    CALL(tacho_options_new(&o));
    EACH(value, "auto", "cholesky", "ldl", "lu", "lsq") require(!tacho_options_set(o, "method", *value), *value);
    EACH(value, "lower", "upper") require(!tacho_options_set(o, "triangle", *value), *value);
    EACH(value, "auto", "nd", "amd", "rcm", "natural") require(!tacho_options_set(o, "ordering", *value), *value);
    EACH(name, "semidefinite", "mixed") require(!tacho_options_set(o, *name, "true") && !tacho_options_set(o, *name, "false"), *name);
    EACH(name, "factorizations", "seed", "refinement", "threads", "max_memory", "scratch") require(!tacho_options_set(o, *name, "3"), *name);
    EACH(name, "threshold", "regularization", "shift", "floor", "damping") require(!tacho_options_set(o, *name, "0.01"), *name);
    EACH(name, "permutation", "classes", "changing", "signs") require(!tacho_options_set_integers(o, *name, 1, (int64_t[]){0}), *name);
    CALL(tacho_options_set_reals(o, "weights", 1, (double[]){1}));
}

/* A factor of [2 1; 1 last], with one option. */
static tacho_matrix *a;
static tacho_factor *factor(double last, const char *name, const char *value) {
    tacho_options *o;
    tacho_factor *f;
    CALL(tacho_matrix_new(&a, TACHO_DOUBLE, 2, 2, (int32_t[]){0, 2, 4}, (int32_t[]){0, 1, 0, 1}, (double[]){2, 1, 1, last}));
    CALL(tacho_options_new(&o));
    CALL(tacho_options_set(o, name, value));
    CALL(tacho_factorize(&f, a, o));
    return f;
}

int main(void) {
    options();
    KEYS(tacho_warnings(factor(0.5 + 2e-16, "method", "ldl"), &json), "kind", "message");
    ARRAYS(tacho_null_space(&r, factor(0.5, "semidefinite", "true")), "basis");
    ARRAYS(tacho_lu_parts(&r, factor(1, "method", "lu")), SPARSE("l"), SPARSE("u"), SPARSE("below"), "rows", "cols", "block_ends",
           "row_scale", "col_scale");

    tacho_factor *f = factor(1, "method", "cholesky");
    double b[] = {3, 2}, x[] = {0, 0};
    KEYS(tacho_refine(f, 1, TACHO_COLUMN_MAJOR, 1, b, 2, x, 2, &json), "steps", "backward_error", "componentwise_error", "residual_norm");
    KEYS(tacho_summary(f, &json), "method", "reason", "rows", "cols", "rank", "nullity", "ordering", "nnz_l", "flops", "precision",
         "fallback", "threads", "logdet", "determinant_sign", "determinant_phase", "inertia", "positive", "negative", "zero",
         "smallest_pivot", "row", "value", "ratio", "tiny", "pivoting", "pairs", "delays", "replaced", "stored", "blocks",
         "fill_growth", "reorder", "scratch_bytes", "warnings");
    KEYS(tacho_phases(f, 1, &json), "name", "seconds", "flops", "bytes", "model_seconds", "bound", "efficiency", "expected_seconds");
    ARRAYS(tacho_factored_matrix(&r, f), SPARSE("a"));
    ARRAYS(tacho_selected_inverse(&r, f, NULL), SPARSE("inverse"));
    ARRAYS(tacho_serialize(&r, f), "bytes");

    tacho_analysis *s;
    CALL(tacho_analyze(&s, a, NULL));
    KEYS(tacho_analysis_summary(s, &json), "nnz_l", "flops", "phases");
    return 0;
}
