/* Solves -u'' = 1 on (0, 1), with u = 0 at both ends, and again for a bar twice as stiff.
 *
 *   cc solve.c $(pkg-config --cflags --libs tacho) && ./a.out
 */
#include <stdio.h>
#include <stdlib.h>
#include <tacho.h>

enum { N = 999 };

static void check(int code) {
    if (code != TACHO_OK) {
        fprintf(stderr, "tacho: %s\n", tacho_error_message());
        exit(1);
    }
}

/* The upper triangle of the matrix, by rows. Tacho copies the arrays. */
static tacho_matrix *bar(double stiffness) {
    int32_t starts[N + 1] = {0}, columns[2 * N], count = 0;
    double values[2 * N], k = stiffness * (N + 1) * (N + 1);
    for (int i = 0; i < N; i++) {
        columns[count] = i, values[count++] = 2 * k;
        if (i + 1 < N) columns[count] = i + 1, values[count++] = -k;
        starts[i + 1] = count;
    }
    tacho_matrix *a;
    check(tacho_matrix_new(&a, TACHO_DOUBLE | TACHO_CSR | TACHO_INT32 | TACHO_BASE0, N, N, starts, columns, values));
    return a;
}

static void solve(const tacho_factor *f, double exact) {
    double load[N], u[N];
    for (int i = 0; i < N; i++) load[i] = 1;
    check(tacho_solve(f, TACHO_PLAIN, 1, load, N, u, N));
    printf("u(1/2) = %.9f, and exactly %.9f\n", u[N / 2], exact);
    if (!(u[N / 2] > exact - 1e-9 && u[N / 2] < exact + 1e-9)) exit(1);
}

int main(void) {
    tacho_options *options;
    check(tacho_options_new(&options));
    check(tacho_options_set(options, "triangle", "upper"));

    tacho_matrix *soft = bar(1), *stiff = bar(2);
    tacho_factor *f;
    check(tacho_factorize(&f, soft, options));
    solve(f, 1.0 / 8);
    check(tacho_refactorize(f, stiff));
    solve(f, 1.0 / 16);

    const char *json;
    check(tacho_summary(f, &json));
    puts(json);
    check(tacho_phases(f, 0, &json));
    puts(json);

    tacho_free(f);
    tacho_free(soft);
    tacho_free(stiff);
    tacho_free(options);
    return 0;
}
