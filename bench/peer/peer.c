/* peer pardiso|cholmod FILE REPEATS NRHS: time one peer on a real symmetric Matrix Market file, and print a JSON line.
   The number of threads comes from OMP_NUM_THREADS. Both peers run on MKL, without refinement. */
#include <malloc.h>
#include <math.h>
#include <mkl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <suitesparse/cholmod.h>

/* MKL asks this before it picks its fastest kernels. Saying yes gives them to AMD processors too. */
int mkl_serv_intel_cpu_true(void) { return 1; }

static cholmod_common common;
static cholmod_sparse *matrix; /* CHOLMOD's upper triangle by columns, or PARDISO's by rows */
static cholmod_factor *factor;
static cholmod_dense *rhs, *solution, *work[2];
static void *handle[64];
static MKL_INT settings[64] = {[0] = 1, [1] = 3 /* threaded dissection */, [17] = -1, [23] = 1 /* two levels */, [34] = 1 /* from 0 */};
static int use_pardiso;

enum step { ANALYZE = 11, FACTOR = 22, SOLVE = 33 };

static void require(int ok, const char *what) {
    if (ok) return;
    fprintf(stderr, "peer: %s failed\n", what);
    exit(1);
}

static void run(enum step step) {
    if (use_pardiso) {
        MKL_INT one = 1, definite = 2, phase = step, n = matrix->nrow, columns = rhs ? rhs->ncol : 1, silent = 0, error;
        pardiso(handle, &one, &one, &definite, &phase, &n, matrix->x, matrix->p, matrix->i, NULL, &columns, settings, &silent,
                rhs ? rhs->x : NULL, rhs ? solution->x : NULL, &error);
        require(!error, "PARDISO");
        return;
    }
    if (step == ANALYZE) factor = cholmod_analyze(matrix, &common);
    if (step == FACTOR) cholmod_factorize(matrix, factor, &common);
    if (step == SOLVE) cholmod_solve2(CHOLMOD_A, factor, rhs, NULL, &solution, NULL, &work[0], &work[1], &common);
    require(common.status == CHOLMOD_OK, "CHOLMOD");
}

static double best_of(int runs, enum step step) {
    double best = INFINITY;
    while (runs-- > 0) {
        double start = dsecnd();
        run(step);
        best = fmin(best, dsecnd() - start);
    }
    return best;
}

static long peak_bytes(void) {
    char text[4096] = {0};
    FILE *status = fopen("/proc/self/status", "r");
    require(status && fread(text, 1, sizeof text - 1, status) && strstr(text, "VmHWM:"), "reading the peak memory");
    fclose(status);
    return 1024 * atol(strstr(text, "VmHWM:") + strlen("VmHWM:"));
}

int main(int argc, char **argv) {
    require(argc == 5, "the command line");
    use_pardiso = !strcmp(argv[1], "pardiso");
    int repeats = atoi(argv[3]), columns = atoi(argv[4]);
    cholmod_start(&common);
    common.supernodal = CHOLMOD_SUPERNODAL;
    common.nthreads_max = mkl_get_max_threads();
    FILE *file = fopen(argv[2], "r");
    require(file && (matrix = cholmod_read_sparse(file, &common)) && matrix->stype == 1 && matrix->xtype == CHOLMOD_REAL,
            "reading a real symmetric matrix");
    if (use_pardiso) {
        cholmod_sparse *upper = matrix;
        matrix = cholmod_transpose(upper, 1, &common);
        cholmod_free_sparse(&upper, &common);
    }

    /* The reader's memory is not the peer's: return it, and restart the peak. */
    malloc_trim(0);
    FILE *marks = fopen("/proc/self/clear_refs", "w");
    require(marks && fputs("5", marks) >= 0 && !fclose(marks), "resetting the peak memory");
    dsecnd();

    double analyze = best_of(1, ANALYZE), first = best_of(1, FACTOR);
    long peak = peak_bytes();
    double again = best_of(repeats, FACTOR);
    rhs = cholmod_ones(matrix->nrow, columns, CHOLMOD_REAL, &common);
    solution = cholmod_zeros(matrix->nrow, columns, CHOLMOD_REAL, &common);
    double solve = best_of(repeats + 1, SOLVE);

    double scale = cholmod_norm_sparse(matrix, 0, &common) * cholmod_norm_dense(solution, 0, &common) + columns;
    double minus[2] = {-1}, plus[2] = {1};
    cholmod_sdmult(matrix, 0, minus, plus, solution, rhs, &common);
    require(cholmod_norm_dense(rhs, 0, &common) <= 1e-10 * scale, "the check of the solution");
    printf("{\"peak_rss_bytes\": %ld, \"phases\": [{\"name\": \"symbolic\", \"seconds\": %g}, {\"name\": \"factor\", \"seconds\": %g},"
           " {\"name\": \"refactor\", \"seconds\": %g}, {\"name\": \"solve\", \"seconds\": %g}]}\n", peak, analyze, first, again, solve);
}
