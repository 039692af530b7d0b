/* tacho.h: the C interface of tacho, a sparse direct solver.
 *
 * Compile with $(pkg-config --cflags --libs tacho). In formulas, ' is the conjugate transpose.
 *
 * Errors.   A function that returns int gives TACHO_OK or one of the codes below; tacho_error_message says more.
 * Handles.  They are opaque, and tacho_free frees any of them, in any order. A function that fails to make one stores NULL.
 * Memory.   No call changes an input, or keeps a pointer to one. Text that a call returns belongs to the library, and
 *           lasts until the same thread's next call that returns int.
 * Rows.     A list of rows is int64_t and counts from 0, whatever the matrix does. Messages count from 1.
 * Threads.  Any number may share a handle, except options while they are being set. Solves run side by side.
 * Signals.  As with any library in Go, a handler that the program installs must have SA_ONSTACK.
 * fork.     The library does not survive it: in the child, every call gives TACHO_FORKED.
 *
 * Later releases add functions, codes, options and JSON keys, and change none.
 */
#ifndef TACHO_H
#define TACHO_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tacho_matrix tacho_matrix;     /* an immutable sparse matrix */
typedef struct tacho_options tacho_options;   /* wherever they are taken, NULL is the defaults */
typedef struct tacho_analysis tacho_analysis; /* the ordering and structure of one pattern */
typedef struct tacho_factor tacho_factor;     /* a factorization, with its matrix */
typedef struct tacho_arrays tacho_arrays;     /* named arrays, whose sizes the caller could not know */

/* Frees a handle of any kind. NULL, or one that has been freed, is ignored. */
void tacho_free(void *handle);

/* ---- Errors ---- */

enum {
    TACHO_OK = 0,
    TACHO_INVALID = 1,       /* a wrong size, index, type, option or handle */
    TACHO_NOT_FINITE = 2,    /* an input has an infinity or a NaN */
    TACHO_NOT_SYMMETRIC = 3, /* and the method that was asked for needs that */
    TACHO_PATTERN = 4,       /* the matrix has not the pattern of the factor or analysis */
    TACHO_SINGULAR = 5,
    TACHO_NOT_DEFINITE = 6,  /* a pivot has not the sign that the method needs */
    TACHO_INCONSISTENT = 7,  /* a right-hand side is outside the range of a semidefinite matrix */
    TACHO_INACCURATE = 8,    /* the solution fails its check; it has been stored all the same */
    TACHO_OVERFLOW = 9,      /* of the factor or the solution */
    TACHO_NOT_FACTORED = 10, /* the last refactorization failed or was interrupted; a later one may succeed */
    TACHO_UNSUPPORTED = 11,  /* this kind of factor cannot do that */
    TACHO_LIMIT = 12,        /* too large for the memory */
    TACHO_FORMAT = 13,       /* not a saved factor, or a damaged or newer one */
    TACHO_IO = 14,           /* a file could not be read or written */
    TACHO_INTERRUPTED = 15,
    TACHO_FORKED = 16,
    TACHO_INTERNAL = 17      /* a fault in tacho, or one of the wild pointers that it can catch */
};

/* The message of this thread's last failure, and the row that it names, from 0, or else -1. */
const char *tacho_error_message(void);
int64_t tacho_error_row(void);

/* Has the calls now in progress, on all threads, end soon with TACHO_INTERRUPTED. A signal handler may call it. */
void tacho_interrupt(void);

/* Whether SIGINT ends this thread's later calls likewise; at first it does not. The program's own handler still runs,
 * and is back in its place after each call. Without one, SIGINT is left alone. */
int tacho_stop_on_sigint(int on);

/* ---- Matrices ---- */

/* A format is one choice from each line, joined by |. A complex number is its real and then its imaginary part.
 * The vectors and results that go with a matrix have its type. */
enum {
    TACHO_DOUBLE = 0, TACHO_FLOAT = 1, TACHO_COMPLEX_DOUBLE = 2, TACHO_COMPLEX_FLOAT = 3,
    TACHO_CSR = 0, TACHO_CSC = 4,
    TACHO_INT32 = 0, TACHO_INT64 = 8,
    TACHO_BASE0 = 0, TACHO_BASE1 = 16
};

/* Copies a matrix in compressed rows or columns. starts has one entry more than there are of those, and begins with the
 * base. Indices may come in any order; duplicates are summed, and zeros stay in the pattern. A symmetric matrix has both
 * triangles, unless the option "triangle" says otherwise. */
int tacho_matrix_new(tacho_matrix **a, int format, int64_t rows, int64_t cols,
                     const void *starts, const void *indices, const void *values);

/* ---- Options ---- */

int tacho_options_new(tacho_options **o);

/* Sets an option from text. One that does not apply is an error of the call that is given it.
 *
 *   method          auto, cholesky, ldl, lu or lsq
 *   triangle        lower or upper: it stands for a Hermitian matrix, and the other is ignored
 *   ordering        auto, nd, amd, rcm or natural
 *   factorizations  how many the ordering should be worth; seed, that of its random choices
 *   threshold       of pivoting, up to 0.5
 *   regularization  goes with "signs"
 *   shift, floor    factor A + shift I, and take out the rows whose pivots are under floor times their diagonal entry
 *   semidefinite    true or false: accept a singular Hermitian matrix, and find its rank
 *   damping         d: least squares also minimizes d^2 |x|^2
 *   mixed           true or false: factor in single precision, and refine to double
 *   refinement      the most steps that a solve takes; with 0 it neither refines nor checks
 *   threads         the most that a call uses; no result depends on it
 *   max_memory      refuse a factor of more bytes
 *   scratch         a directory that takes such a factor instead
 */
int tacho_options_set(tacho_options *o, const char *name, const char *value);

/*   permutation     entry k is the row that is eliminated k-th
 *   classes         one for each row: lower classes are eliminated first
 *   changing        rows that tacho_refactorize_rows will be given: they are ordered last
 *   signs           1 or -1 for each row: factor a quasi-definite matrix without pivoting
 */
int tacho_options_set_integers(tacho_options *o, const char *name, int64_t count, const int64_t *values);

/*   weights         one for each row of a least-squares problem */
int tacho_options_set_reals(tacho_options *o, const char *name, int64_t count, const double *values);

/* Has a factorization use an analysis of its pattern, and so skip the ordering. */
int tacho_options_set_analysis(tacho_options *o, const tacho_analysis *s);

/* ---- Factoring ---- */

/* Orders the pattern of a. Of the options it takes the method, the triangle, the threads and those of the ordering. */
int tacho_analyze(tacho_analysis **s, const tacho_matrix *a, const tacho_options *o);

/* {"nnz_l", "flops", "phases"}: the size and the work of the factor, before any pivoting. */
int tacho_analysis_summary(const tacho_analysis *s, const char **json);

/* Stores, for each k, the row that is eliminated k-th. */
int tacho_analysis_permutation(const tacho_analysis *s, int64_t *rows);

/* Factors a by the method that suits it: Cholesky, LDL', LU or, unless it is square, least squares. */
int tacho_factorize(tacho_factor **f, const tacho_matrix *a, const tacho_options *o);

/* Factors a matrix of the same type and pattern, in the same storage. Another pattern leaves f as it was.
 * A factor that has found a symmetry needs it again; the method lu needs none. */
int tacho_refactorize(tacho_factor *f, const tacho_matrix *a);

/* The same, for a matrix that has changed only in the given rows: it redoes what depends on those. A change in another
 * row costs time, and is never missed. Without the option "changing", the first call is a whole refactorization. */
int tacho_refactorize_rows(tacho_factor *f, const tacho_matrix *a, int64_t count, const int64_t *rows);

/* Change a Cholesky factor of A into that of A + W W', or of A - W W'. W may have any number of columns, and entries
 * anywhere. If it has more rows than A, then A first grows by rows of zeros. After an error f is as it was. The summary's
 * "reorder" tells when the fill has grown so much that factoring tacho_factored_matrix anew would pay. */
int tacho_update(tacho_factor *f, const tacho_matrix *w);
int tacho_downdate(tacho_factor *f, const tacho_matrix *w);

/* Changes the weights (NULL for ones) and the damping of later refactorizations. f must have been made with either. */
int tacho_set_fit(tacho_factor *f, const double *weights, double damping);

/* ---- Solving ---- */

/* Dense matrices are column-major, with a leading dimension as in LAPACK. With TACHO_ROW_MAJOR they are packed by rows
 * instead, and the leading dimension is the number of rows. One column, or rows, are used in place; the rest is copied. */
enum {
    TACHO_PLAIN = 0, TACHO_TRANSPOSED = 1, TACHO_ADJOINT = 2,
    TACHO_COLUMN_MAJOR = 0, TACHO_ROW_MAJOR = 4
};

/* Solves A X = B, or with the transpose or A', as how says. X is refined while its error calls for that, and checked.
 * X and B may overlap. A matrix that is singular to rounding gives a solution all the same: ask tacho_warnings. */
int tacho_solve(const tacho_factor *f, int how, int64_t nrhs, const void *b, int64_t ldb, void *x, int64_t ldx);

/* Solves for some rows, and with two short lists reads little of the factor. Row k of B is row b_rows[k] of the right-hand
 * sides, whose other rows are zero, and row k of X receives row x_rows[k] of the solution. A NULL list is all the rows.
 * Each matrix is packed: its count is its number of rows, and its leading dimension. */
int tacho_solve_sparse(const tacho_factor *f, int layout, int64_t nrhs, const void *b, int64_t b_count, const int64_t *b_rows,
                       void *x, int64_t x_count, const int64_t *x_rows);

/* Factors and solves in one call. Unless it is NULL, warnings receives what tacho_warnings would, and the solution's. */
int tacho_solve_once(const tacho_matrix *a, const tacho_options *o, int layout, int64_t nrhs,
                     const void *b, int64_t ldb, void *x, int64_t ldx, const char **warnings);

/* Measures a solution X, and improves it by at most so many steps. X and B must not overlap.
 * Gives {"steps", "backward_error", "componentwise_error", "residual_norm"}; the last is for least squares. */
int tacho_refine(const tacho_factor *f, int steps, int layout, int64_t nrhs,
                 const void *b, int64_t ldb, void *x, int64_t ldx, const char **json);

/* Solves with G, or with TACHO_ADJOINT with G', where A = G'G is a Cholesky factorization in the numbering of A. */
int tacho_solve_triangle(const tacho_factor *f, int how, int64_t nrhs, const void *b, int64_t ldb, void *x, int64_t ldx);

/* ---- What a factor knows. In JSON, a number that is not finite, or does not apply, is null. ---- */

/* Stores the size and the type of its matrix. Any of the three may be NULL. */
int tacho_shape(const tacho_factor *f, int64_t *rows, int64_t *cols, int *type);

/* {"method", "reason", "rows", "cols", "rank", "nullity", "ordering", "nnz_l", "flops", "precision", "fallback", "threads",
 *  "logdet", "determinant_sign", "determinant_phase", "inertia": {"positive", "negative", "zero"},
 *  "smallest_pivot": {"row", "value", "ratio", "tiny"}, "pivoting": {"pairs", "delays", "replaced", "stored", "blocks"},
 *  "fill_growth", "reorder", "scratch_bytes", "warnings"}.
 * The first call after a factorization takes a solve or two, which expose a singular matrix. */
int tacho_summary(const tacho_factor *f, const char **json);

/* The summary's reasons to distrust a solution: [{"kind", "message"}], or exactly []. */
int tacho_warnings(const tacho_factor *f, const char **json);

/* The latest run of each phase: [{"name", "seconds", "flops", "bytes"}]. With the model, each also has "model_seconds",
 * "bound", "efficiency" and "expected_seconds". The first use of the model on a machine measures it, for two seconds. */
int tacho_phases(const tacho_factor *f, int with_model, const char **json);

/* What would make the phases faster, by the model: [{"kind", "message", "seconds", "expected_seconds"}]. */
int tacho_advice(const tacho_factor *f, const char **json);

/* Estimates the condition number in the 1-norm, from below. */
int tacho_condition(const tacho_factor *f, double *condition);

/* Stores the diagonal of inv(A), for a Cholesky factor of n rows. */
int tacho_inverse_diagonal(const tacho_factor *f, int64_t n, void *diagonal);

/* ---- Results as arrays. A sparse matrix M is "M.starts", "M.indices" and "M.values": CSR, INT64, BASE0. ---- */

/* Stores the size of an array in bytes, and copies it to a buffer of that size. */
int tacho_arrays_bytes(const tacho_arrays *r, const char *name, int64_t *bytes);
int tacho_arrays_copy(const tacho_arrays *r, const char *name, void *buffer);

/* The sparse matrix "a" that was factored, with all updates and downdates, and whole or one triangle as it was given. */
int tacho_factored_matrix(tacho_arrays **r, const tacho_factor *f);

/* "basis": orthonormal vectors of the null space, one after another. It takes a semidefinite factor, or one for
 * least squares with no more columns than rows. */
int tacho_null_space(tacho_arrays **r, const tacho_factor *f);

/* The sparse matrix "inverse": the entries of inv(A) at the positions of where, or for NULL at all those of a Cholesky
 * factor and its transpose, which include those of A. */
int tacho_selected_inverse(tacho_arrays **r, const tacho_factor *f, const tacho_matrix *where);

/* The sparse matrices "l", "u" and "below"; "rows", "cols" and "block_ends" (int64_t); "row_scale" and "col_scale" (double).
 * With i = rows[k] and j = cols[l], row_scale[i] A[i, j] col_scale[j] = (L U + Below)[k, l]. */
int tacho_lu_parts(tacho_arrays **r, const tacho_factor *f);

/* ---- Saved factors, which every later release and the command tacho open. Loading takes the options refinement, threads,
 * max_memory and scratch. Least-squares, semidefinite and Schur factors cannot be saved. ---- */

/* A file is written whole or not at all. */
int tacho_save(const tacho_factor *f, const char *path);
int tacho_load(tacho_factor **f, const char *path, const tacho_options *o);

/* The same in memory, as the array "bytes". */
int tacho_serialize(tacho_arrays **r, const tacho_factor *f);
int tacho_deserialize(tacho_factor **f, int64_t count, const void *bytes, const tacho_options *o);

/* ---- Schur complements. With 2 for a set of rows and 1 for the rest, A x = b becomes S x2 = g, where
 * S = A22 - A21 inv(A11) A12 and g = b2 - A21 inv(A11) b1. ---- */

/* Eliminates all but the given rows. The factor takes the three calls below, tacho_refactorize, tacho_shape,
 * tacho_summary and tacho_warnings; the last two are of A11. */
int tacho_factorize_schur(tacho_factor **f, const tacho_matrix *a, int64_t count, const int64_t *rows, const tacho_options *o);

int tacho_schur_complement(const tacho_factor *f, int layout, void *s, int64_t lds);
int tacho_schur_reduce(const tacho_factor *f, int layout, int64_t nrhs, const void *b, int64_t ldb, void *g, int64_t ldg);

/* Stores the whole solution X, given its part X2 on the set. */
int tacho_schur_expand(const tacho_factor *f, int layout, int64_t nrhs, const void *b, int64_t ldb,
                       const void *x2, int64_t ldx2, void *x, int64_t ldx);

/* ---- Under MPI ---- */

/* Factors on the ranks of a communicator, given as MPI_Comm_c2f(comm), or under the MPI 5 ABI as MPI_Comm_toint(comm), with
 * the MPI library that the program has initialized. Each rank gives the next rows of the matrix, in the order of the ranks,
 * with all its columns; it may have none. Only the options of rank 0 count; threads and max_memory are for each rank.
 *
 * The factor takes tacho_solve, tacho_refactorize, tacho_summary, tacho_warnings and tacho_free. All ranks make each of these
 * calls together, from a thread that may call MPI, and all get the error of the first that has one. A rank passes its own
 * rows of the matrix, of B and of X; tacho_shape, which is local, stores how many it has of B and of X. Those are the same
 * rows, unless the matrix is not square: then rank r of P has those of X from r * cols / P on.
 * Messages pass on a copy of the communicator, and nothing else of MPI is changed. */
int tacho_factorize_mpi(tacho_factor **f, int communicator, const tacho_matrix *rows, const tacho_options *o);

#ifdef __cplusplus
}
#endif

#endif
