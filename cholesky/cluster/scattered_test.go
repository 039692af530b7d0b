package cluster

import (
	"fmt"
	"math"
	"math/cmplx"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// mapped returns a matrix of the same pattern, with a function of each entry.
func mapped[T crs.Scalar](a *crs.Matrix[T], entry func(i, j int, x T) T) *crs.Matrix[T] {
	values := slices.Clone(a.Values())
	start, columns := a.Pattern().Arrays()
	for i, end := range start[1:] {
		for p := start[i]; p < end; p++ {
			values[p] = entry(i, columns[p], values[p])
		}
	}
	return must(a.WithValues(values))
}

// withEntry changes one entry, and not its mirror image.
func withEntry(a *crs.Matrix[float64], row, col int, factor float64) *crs.Matrix[float64] {
	return mapped(a, func(i, j int, x float64) float64 {
		if i == row && j == col {
			return x * factor
		}
		return x
	})
}

// withGap adds an entry that has no mirror image, to a row that ends before its column.
func withGap(a *crs.Matrix[float64], row, col int, x float64) *crs.Matrix[float64] {
	n, _ := a.Dims()
	own := rowsOf(a, row, row+1)
	_, columns := own.Pattern().Arrays()
	own = must(crs.New(1, n, []int{0, len(columns) + 1}, append(slices.Clone(columns), col), append(own.Values(), x)))
	return stacked(stacked(rowsOf(a, 0, row), own), rowsOf(a, row+1, n))
}

// inOtherUnits scales the rows and the columns alike, by up to 2^bits each way.
func inOtherUnits(a *crs.Matrix[float64], bits int) *crs.Matrix[float64] {
	return mapped(a, func(i, j int, x float64) float64 { return math.Ldexp(x, i*i%(2*bits+1)+j*j%(2*bits+1)-2*bits) })
}

// A result is what a factor makes of a matrix.
type result[T crs.Scalar] struct {
	err       error
	summary   factor.Summary
	solutions [2]crs.Dense[T] // plain and transposed
}

// joinsAlike compares ranks that give their rows with one process, on matrices of one pattern in turn. It returns the
// results of the latter.
func joinsAlike[T crs.Scalar](t *testing.T, o tacho.Options, matrices ...*crs.Matrix[T]) (wants []result[T]) {
	n, _ := matrices[0].Dims()
	b, one := testmatrix.Dense[T](seeded(), n, 2), must(tacho.Factorize(t.Context(), matrices[0], &o))
	for k, a := range matrices {
		var r result[T]
		if k > 0 {
			r.err = one.Refactorize(t.Context(), a)
		}
		if r.solutions = [2]crs.Dense[T]{crs.NewDense[T](n, 2), crs.NewDense[T](n, 2)}; r.err == nil {
			check(t, one.SolveMany(t.Context(), r.solutions[0], b))
			check(t, one.SolveTransposed(t.Context(), r.solutions[1], b))
			r.summary = must(one.Summary())
		}
		wants = append(wants, r)
	}
	asEquals(t, n, func(rank, lo, hi int, factorize func(*crs.Matrix[T], *tacho.Options) (*Joined[T], error)) {
		f := must(factorize(rowsOf(matrices[0], lo, hi), &o))
		defer f.Close()
		for k, want := range wants {
			var err error
			if k > 0 {
				err = f.Refactorize(t.Context(), rowsOf(matrices[k], lo, hi))
			}
			if fmt.Sprint(err) != fmt.Sprint(want.err) {
				t.Errorf("matrix %d gives rank %d %v, want %v", k, rank, err, want.err)
			}
			if err != nil {
				continue
			}
			for i, op := range []crs.Op{crs.Plain, crs.Transposed} {
				x := crs.NewDense[T](hi-lo, 2)
				expect(t, f.Solve(t.Context(), x, denseRows(b, lo, hi), op), nil)
				for at, entry := range x.Data {
					if w := want.solutions[i].Data[2*lo+at]; !(scalar.Abs(entry-w) <= 1e-6*scalar.Abs(w)) && !isSingular(want.summary) {
						t.Errorf("matrix %d: entry %d of solution %d is %v, want %v", k, 2*lo+at, i, entry, w)
						break
					}
				}
			}
			got, s := must(f.Summary()), want.summary
			if got.Ranks != 4 || got.Method != s.Method || got.Precision != s.Precision || got.Ordering != s.Ordering || s.Method == tacho.LU && got.Reason != s.Reason || isSingular(got) != isSingular(s) ||
				s.Method != tacho.LU && got.NNZ != s.NNZ ||
				!isSingular(s) && (got.Inertia != s.Inertia || got.DeterminantSign != s.DeterminantSign || !(math.Abs(got.LogDet-s.LogDet) < 1e-2)) {
				t.Errorf("matrix %d: the summary is\n%+v, and that of one process\n%+v", k, got, s)
			}
		}
	})
	return wants
}

func isSingular(s factor.Summary) bool {
	return slices.ContainsFunc(s.Warnings, func(w factor.Warning) bool { return w.Kind == factor.Singular })
}

// inBlocks returns an unsymmetric matrix whose blocks are of every kind: single rows, a large front, and a small one that
// depends on it.
func inBlocks() *crs.Matrix[float64] {
	n, edges := testmatrix.Grid(13, 13, 13)
	m, dense := testmatrix.Bordered(70, 69)
	for _, e := range dense {
		edges = append(edges, testmatrix.Edge{n + e[0], n + e[1]})
	}
	for _, e := range edges {
		edges = append(edges, testmatrix.Edge{e[1], e[0]})
	}
	for k := range m {
		edges = append(edges, testmatrix.Edge{n + k, 31 * k}, testmatrix.Edge{29 * k, n + m + k})
	}
	return testmatrix.General[float64](seeded(), n+2*m, edges)
}

func TestScatteredRowsFactorAsTheWholeMatrixDoes(t *testing.T) {
	n, edges := testmatrix.Grid(9, 9, 8)
	a, kkt := testmatrix.Definite[float64](seeded(), n, edges), testmatrix.KKT[float64](seeded(), n, edges, 3)
	shifted := mapped(a, func(i, j int, x float64) float64 {
		if i == j {
			return x / 3
		}
		return x
	})
	floating := mapped(a, func(i, j int, _ float64) float64 {
		if start, _ := a.Pattern().Arrays(); i == j {
			return float64(start[i+1]-start[i]-1) / 7 * (1 + 0x1p-50)
		}
		return -1.0 / 7
	})
	t.Run("checks", func(t *testing.T) { // rows 300 and 381 lie with two ranks
		r := joinsAlike(t, tacho.Options{Method: tacho.Cholesky}, a, withEntry(a, 381, 300, 1.001), withEntry(a, 300, 381, 1+1e-14),
			withEntry(a, 381, 300, math.NaN()), withEntry(a, 600, 601, 2), floating)
		if r[1].err == nil || r[2].err != nil || r[3].err == nil || r[4].err == nil || !isSingular(r[5].summary) {
			t.Errorf("the matrices miss their cases: %v, %v, %v, %v, %v", r[1].err, r[2].err, r[3].err, r[4].err, r[5].summary)
		}
	})
	t.Run("a gap that only both rows explain", func(t *testing.T) {
		size, _ := kkt.Dims()
		r := joinsAlike(t, tacho.Options{Method: tacho.LDL}, withGap(kkt, 10, size-1, 1e-15), withGap(kkt, 10, size-1, 1e-9))
		if r[1].err == nil {
			t.Error("the matrices miss their cases")
		}
	})
	t.Run("one triangle of zeros", func(t *testing.T) {
		joinsAlike(t, tacho.Options{Method: tacho.Cholesky}, a, mapped(a, func(i, j int, x float64) float64 { return x * float64(min(1, max(0, i-j+1))) }))
	})
	t.Run("a caller's analysis", func(t *testing.T) { // which stays whole for the next
		general := inBlocks()
		hermitian, unsymmetric := must(tacho.Analyze(t.Context(), a.Pattern(), nil)), must(tacho.Analyze(t.Context(), general.Pattern(), &tacho.Options{Method: tacho.LU}))
		for range 2 {
			joinsAlike(t, tacho.Options{Analysis: hermitian}, a, shifted)
			joinsAlike(t, tacho.Options{Analysis: hermitian}, withEntry(a, 381, 300, 2))
			joinsAlike(t, tacho.Options{Analysis: unsymmetric, Mixed: true}, general, inOtherUnits(general, 100))
		}
	})
	t.Run("triangles", func(t *testing.T) {
		joinsAlike(t, tacho.Options{Triangle: crs.Lower}, withEntry(a, 300, 381, math.NaN()), withEntry(a, 381, 300, math.Inf(1)))
		joinsAlike(t, tacho.Options{Triangle: crs.Upper}, kkt.Triangle(crs.Upper, 0), inOtherUnits(kkt, 20).Triangle(crs.Upper, 0))
	})
	t.Run("a change of method", func(t *testing.T) {
		if r := joinsAlike(t, tacho.Options{}, a, shifted, a); r[0].summary.Method != tacho.Cholesky || !strings.Contains(r[1].summary.Reason, "pivot") {
			t.Errorf("the matrices miss their cases: %v, %v", r[0].summary, r[1].summary)
		}
	})
	t.Run("ldl", func(t *testing.T) { joinsAlike(t, tacho.Options{}, kkt, shaken(kkt), inOtherUnits(kkt, 40), kkt) })
	t.Run("lu", func(t *testing.T) {
		general := inBlocks()
		joinsAlike(t, tacho.Options{}, general, withEntry(general, 2197, 0, 3), inOtherUnits(general, 30), withEntry(general, 2197, 0, math.NaN()), general)
	})
	t.Run("mixed", func(t *testing.T) {
		general, o := inBlocks(), tacho.Options{Mixed: true}
		for _, r := range [][]result[float64]{joinsAlike(t, o, a, shifted, inOtherUnits(shifted, 100)), joinsAlike(t, o, general, general, inOtherUnits(general, 100))} {
			if r[1].summary.Precision != "mixed" || r[2].summary.Precision != "double" {
				t.Errorf("the matrices miss their cases: %v, %v", r[1].summary, r[2].summary)
			}
		}
	})
	t.Run("complex", func(t *testing.T) {
		hermitian, symmetric := testmatrix.Indefinite[complex128](seeded(), n, edges, 0.2), testmatrix.Symmetric[complex128](seeded(), n, edges, 0.2)
		joinsAlike(t, tacho.Options{}, hermitian, mapped(hermitian, func(_, _ int, x complex128) complex128 { return x * 1i }))
		joinsAlike(t, tacho.Options{}, symmetric, mapped(symmetric, func(_, _ int, x complex128) complex128 { return cmplx.Conj(x) }))
	})
}

func TestAFallBackOrdersForTheMatchingThatItFinds(t *testing.T) {
	n, edges := testmatrix.Grid(30, 30)
	first := withEntry(testmatrix.Definite[float64](seeded(), n, edges), 1, 0, 2)
	later := mapped(first, func(i, j int, _ float64) float64 { return 1e100 * math.Sin(float64(i*j+2*i+j+1)) })
	want := must(must(tacho.Factorize(t.Context(), later, nil)).Summary())
	asEquals(t, n, func(_, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
		f := must(factorize(rowsOf(first, lo, hi), &tacho.Options{Mixed: true}))
		defer f.Close()
		expect(t, f.Refactorize(t.Context(), rowsOf(later, lo, hi)), nil)
		if got := must(f.Summary()); got.Precision != "double" || got.NNZ > want.NNZ*21/20 {
			t.Errorf("a %s factor has %d entries, and a new one %d", got.Precision, got.NNZ, want.NNZ)
		}
	})
}

// deal empties a matrix, as the command does. It sets the options' back end, and returns the outline.
func deal(w *World, a *crs.Matrix[float64], o *tacho.Options) *crs.Matrix[float64] {
	dealt := must(ranks.Deal(w.inner(), a, 0))
	o.Backend = (*tacho.Backend)(sealed.New(*dealt))
	return refine.System[float64]{Shares: dealt.Shares.(refine.Shares[float64])}.Outline()
}

func TestRankZeroLetsTheWholeMatrixGo(t *testing.T) {
	n, edges := testmatrix.Grid(9, 9, 8)
	onRanks(t, 3, func(w *World) {
		for k, a := range []*crs.Matrix[float64]{testmatrix.Definite[float64](seeded(), n, edges), testmatrix.KKT[float64](seeded(), n, edges, 3), inBlocks()} {
			o := tacho.Options{Mixed: k == 0}
			want := must(must(tacho.Factorize(t.Context(), a, &o)).Condition(t.Context()))
			values, outline := weak.Make(&a.Values()[0]), deal(w, a, &o)
			s, _, err := method.Prepare(t.Context(), outline, &method.Config{Backend: (*sealed.Box[engine.Backend])(o.Backend).Open()})
			if runtime.GC(); err != nil || values.Value() != nil {
				t.Errorf("the analysis of matrix %d gives %v, and the values are at %v", k, err, values.Value())
				return
			}
			start, columns := s.Pattern().Arrays()
			starts, pattern := weak.Make(&start[0]), weak.Make(&columns[0])
			o.Analysis = (*tacho.Analysis)(sealed.New(method.Analysis{Structures: s}))
			f := must(tacho.Factorize(t.Context(), outline, &o))
			if runtime.GC(); starts.Value() != nil || pattern.Value() != nil {
				t.Errorf("the gathered pattern of matrix %d is kept: %v, %v", k, starts.Value(), pattern.Value())
			}
			if got := must(f.Condition(t.Context())); !(math.Abs(got/want-1) < 1e-6) {
				t.Errorf("the condition of matrix %d is %g, want %g", k, got, want)
			}
			expect(t, f.Close(), nil)
		}
	})
}

// A gathering would have a rank send 16 bytes for each entry. A band has so little fill that all else takes less.
func TestARefactorizationGathersNothing(t *testing.T) {
	const n, band = 2000, 40
	var edges []testmatrix.Edge
	for i := range n {
		for j := max(0, i-band); j < i; j++ {
			edges = append(edges, testmatrix.Edge{j, i})
		}
	}
	a := testmatrix.Definite[float64](seeded(), n, edges)
	for _, method := range []factor.Method{tacho.Cholesky, tacho.LDL, tacho.LU} {
		asEquals(t, n, func(rank, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
			own := rowsOf(a, lo, hi)
			f := must(factorize(own, &tacho.Options{Method: method}))
			defer f.Close()
			x, before := crs.NewDense[float64](hi-lo, 1), f.world.Link().Sent.Bytes
			expect(t, f.Refactorize(t.Context(), own), nil)
			expect(t, f.Solve(t.Context(), x, x, crs.Plain), nil)
			must(f.Summary())
			if sent := f.world.Link().Sent.Bytes - before; rank == 3 && sent >= 16*int64(own.NNZ()) {
				t.Errorf("%s: a rank of %d entries sends %d bytes", method, own.NNZ(), sent)
			}
		})
	}
}
