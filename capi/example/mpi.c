/* Solves a convection-diffusion problem on a square, inside an MPI program. Each rank assembles its own rows.
 *
 *   mpicc mpi.c $(pkg-config --cflags --libs tacho) && mpiexec -n 3 ./a.out
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <tacho.h>

enum { SIDE = 120, N = SIDE * SIDE };

/* All ranks get the same errors, so all stop together. */
static void check(int code) {
    if (code != TACHO_OK) {
        fprintf(stderr, "tacho: %s\n", tacho_error_message());
        MPI_Finalize();
        exit(1);
    }
}

/* Rows first to end - 1, and those of the right-hand side whose solution is u(i) = i. */
static tacho_matrix *assemble(int first, int end, double wind, double *b) {
    static int32_t starts[N + 1], columns[5 * N];
    static double values[5 * N];
    int count = 0;
    for (int i = first; i < end; i++) {
        int neighbours[5] = {i - SIDE, i % SIDE ? i - 1 : -1, i, (i + 1) % SIDE ? i + 1 : -1, i + SIDE};
        double weights[5] = {-1, -1 - wind, 4 + wind, -1, -1};
        b[i - first] = 0;
        for (int k = 0; k < 5; k++) {
            if (neighbours[k] < 0 || neighbours[k] >= N) continue;
            columns[count] = neighbours[k], values[count++] = weights[k];
            b[i - first] += weights[k] * neighbours[k];
        }
        starts[i - first + 1] = count;
    }
    tacho_matrix *rows;
    check(tacho_matrix_new(&rows, TACHO_DOUBLE | TACHO_CSR | TACHO_INT32, end - first, N, starts, columns, values));
    return rows;
}

/* Returns the largest error on any rank. */
static double solve(MPI_Comm comm, double wind) {
    static double b[N], u[N];
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int first = rank * N / size, own = (rank + 1) * N / size - first;

    tacho_matrix *first_step = assemble(first, first + own, 2 * wind, b), *next_step = assemble(first, first + own, wind, b);
    tacho_factor *f;
    check(tacho_factorize_mpi(&f, MPI_Comm_c2f(comm), first_step, NULL));
    check(tacho_refactorize(f, next_step));
    check(tacho_solve(f, TACHO_PLAIN, 1, b, own, u, own));
    tacho_free(f);
    tacho_free(first_step);
    tacho_free(next_step);

    double error = 0;
    for (int i = 0; i < own; i++) {
        double off = u[i] > first + i ? u[i] - (first + i) : first + i - u[i];
        if (!(off <= error)) error = off;
    }
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, comm);
    if (rank == 0) printf("%d ranks, wind %g: the error is %.1e\n", size, wind, error);
    return error;
}

int main(int argc, char **argv) {
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    /* Any communicator will do: here the even and the odd ranks first solve a problem each. */
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    double apart = solve(half, rank % 2), together = solve(MPI_COMM_WORLD, 0.5);
    MPI_Comm_free(&half);
    MPI_Finalize();
    return !(apart < 1e-7 && together < 1e-7);
}
