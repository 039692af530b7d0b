package main

import (
	"math"
	"math/cmplx"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// cycleOfFour has one entry of fill. Its inverse is the circulant of (7, 2, 1, 2) / 24.
const cycleOfFour = "4 4 8|1 1 4|2 2 4|3 3 4|4 4 4|2 1 -1|3 2 -1|4 3 -1|4 1 -1"

// printsMatrix requires the values, by rows, of the matrix on standard output.
func (o outcome) printsMatrix(want ...complex128) {
	o.t.Helper()
	got, err := matrixmarket.ReadDense[complex128](strings.NewReader(o.succeeds().stdout))
	if err != nil || len(got.Data) != len(want) {
		o.t.Fatalf("tacho %q: %v\n%s", o.args, err, o.stdout)
	}
	for k := range want {
		if !(cmplx.Abs(got.Data[k]-want[k]) < 1e-6) {
			o.t.Fatalf("tacho %q prints %v, want %v", o.args, got.Data, want)
		}
	}
}

func TestInverseWritesTheEntriesAskedFor(t *testing.T) {
	const d, e, f = 7.0 / 24, 2.0 / 24, 1.0 / 24
	cycle := tempFile(t, "a.mtx", market("coordinate real symmetric", cycleOfFour))
	invoke(t, "inverse", cycle, "--entries", "diagonal", "--precision", "single", "-o", "-").printsMatrix(d, d, d, d)
	invoke(t, "inverse", cycle, "--entries", "matrix", "-o", "-").printsMatrix(d, e, 0, e, e, d, e, 0, 0, e, d, e, e, 0, e, d)
	invoke(t, "inverse", cycle, "--ordering", "natural", "-o", "-").printsMatrix(d, e, f, e, e, d, e, f, f, e, d, e, e, f, e, d)
	hermitian := tempFile(t, "h.mtx", market("coordinate complex general", "2 2 4|1 1 2 0|1 2 0 1|2 1 0 -1|2 2 1 0"))
	for _, entries := range []string{"factor", "matrix"} {
		invoke(t, "inverse", hermitian, "--entries", entries, "-o", "-").printsMatrix(1, -1i, 1i, 2)
	}
	result := jsonLines[report.Result](invoke(t, "inverse", cycle, "--json", "--repeat", "2").succeeds())[0]
	if math.Abs(*result.InverseTrace-4*d) > 1e-14 || result.Find("inverse") == nil {
		t.Errorf("trace %g, phases %v", *result.InverseTrace, result.Phases)
	}
	invoke(t, "inverse", tempFile(t, "empty.mtx", market("coordinate real symmetric", "0 0 0")), "-o", "-").succeeds()
	invoke(t, "inverse", cycle, "--entries", "all").fails(exitUsage, "factor, matrix or diagonal")
	invoke(t, "inverse", cycle, "--precision", "mixed").fails(exitUsage, "double or single")
}
