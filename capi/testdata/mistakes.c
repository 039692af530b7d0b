/* A wrong argument on the last rank gives every rank its message, and leaves the factor as it was. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <tacho.h>

static int failures;

static void expect(int code, const char *phrase) {
    if (code != TACHO_INVALID || !strstr(tacho_error_message(), phrase)) {
        fprintf(stderr, "expected \"%s\", got %d: %s\n", phrase, code, tacho_error_message());
        failures++;
    }
}

int main(int argc, char **argv) {
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int errs = rank == size - 1, world = MPI_Comm_c2f(MPI_COMM_WORLD);

    int32_t starts[] = {0, 1}, column = rank;
    double entry = 4, b = 8, x = 0;
    float single = 4;
    tacho_matrix *row, *other_type;
    tacho_factor *f;
    failures += tacho_matrix_new(&row, TACHO_DOUBLE, 1, size, starts, &column, &entry);
    failures += tacho_matrix_new(&other_type, TACHO_FLOAT, 1, size, starts, &column, &single);

    expect(tacho_factorize_mpi(errs ? NULL : &f, world, row, NULL), "place for the new handle");
    expect(tacho_factorize_mpi(&f, world, errs ? NULL : row, NULL), "handle is NULL");
    failures += tacho_factorize_mpi(&f, world, row, NULL);
    expect(tacho_refactorize(f, errs ? NULL : row), "handle is NULL");
    expect(tacho_refactorize(f, errs ? other_type : row), "scalar type");
    expect(tacho_solve(f, errs ? 3 : TACHO_PLAIN, 1, &b, 1, &x, 1), "the flags 3");
    expect(tacho_solve(f, TACHO_PLAIN, 1, errs ? NULL : &b, 1, &x, 1), "b is NULL");
    expect(tacho_solve(f, TACHO_PLAIN, 1, &b, 1, &x, !errs), "leading dimension of x");
    failures += tacho_solve(f, TACHO_PLAIN, 1, &b, 1, &x, 1);

    tacho_free(f);
    MPI_Finalize();
    return failures || x != 2;
}
