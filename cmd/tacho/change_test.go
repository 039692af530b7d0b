package main

import (
	"math"
	"path/filepath"
	"testing"
)

func TestUpdateAndDowndateChangeTheMatrixThatIsSolved(t *testing.T) {
	a := tempFile(t, "a.mtx", market("coordinate real symmetric", "3 3 4|1 1 4|2 1 1|2 2 4|3 3 4"))
	w, saved := tempFile(t, "w.mtx", market("coordinate real general", "3 1 2|1 1 1|3 1 2")), filepath.Join(t.TempDir(), "a.factor")
	// Its first column alone would leave the two new rows singular.
	grows := tempFile(t, "grows.mtx", market("array real general", "5 2|0|0|0|1|1|0|0|0|1|-1"))
	for _, c := range []struct {
		args        []string
		n           int
		determinant float64
	}{
		{[]string{"chol", a, "--update", w, "--save-factor", saved, "--runs", "2", "--compare-serial"}, 3, 136},
		{[]string{"solve", saved, "--downdate", tempFile(t, "w", "1 0 2")}, 3, 60},
		{[]string{"chol", a, "--update", w, "--downdate", w, "--update-rank", "8"}, 3, 60},
		{[]string{"solve", a, "--update", grows, "--rhs", tempFile(t, "b", "1 2 3 4 5"), "--runs", "2", "--report", filepath.Join(t.TempDir(), "r.html")}, 5, 240},
	} {
		r := oneResult(invoke(t, append(c.args, "--json")...))
		if phase := r.Find(c.args[2][2:]); r.N != c.n || math.Abs(math.Exp(*r.LogDet)-c.determinant) > 1e-12 || phase == nil || phase.Flops == 0 {
			t.Errorf("%q: %+v", c.args, r)
		}
	}
	invoke(t, "chol", a, "--downdate", w).fails(exitCannotFactor, "downdate", "w.mtx", "not positive definite")
	invoke(t, "chol", a, "--update", tempFile(t, "w", "1\n2\n")).fails(exitInvalidFile, "W has 2 rows")
	invoke(t, "chol", a, "--update", tempFile(t, "w", market("array complex general", "3 1|1 0|0 1|0 0"))).fails(exitInvalidFile, "complex")
	invoke(t, "chol", a, "--update", "").fails(exitUsage, "--update")
	invoke(t, "chol", a, "--update-rank", "2").fails(exitUsage, "--update")
	invoke(t, "chol", a, "--update", w, "--update-rank", "0").fails(exitUsage)
	invoke(t, "chol", a, "--update", w, "--precision", "mixed").fails(exitUsage)
	invoke(t, "chol", a, "--update", w, "-o", w).fails(exitUsage)
}
