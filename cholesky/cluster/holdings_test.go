package cluster

// What reaches rank 0, as a tap on the other ranks' messages sees it.

import (
	"encoding/binary"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/message/messagetest"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// A tap knows numbers by their fractions, which neither a sign nor a scaling by powers of two changes.
type tap struct {
	mu      sync.Mutex
	seen    map[uint64]bool // of each number that it looks for
	lengths map[int]bool    // of the last rank's messages
}

const fraction = 1<<52 - 1

// mostSeen allows for the pivots of rank 0, which may all lie with the last rank. A gathering would bring it every number.
const mostSeen = 0.8

func newTap(numbers []float64) *tap {
	t := &tap{seen: map[uint64]bool{}, lengths: map[int]bool{}}
	for _, x := range numbers {
		t.seen[math.Float64bits(x)&fraction] = false
	}
	return t
}

// share returns that of the numbers which rank 0 has been sent.
func (t *tap) share() float64 {
	count := 0
	for _, seen := range t.seen {
		if seen {
			count++
		}
	}
	return float64(count) / float64(len(t.seen))
}

type tapped struct {
	message.Network
	*tap
}

func (t *tap) on(n message.Network) message.Network { return tapped{n, t} }

func (n tapped) Start(t message.Transfer, id int32) {
	if t.Send && t.Peer == 0 {
		n.mu.Lock()
		n.lengths[len(t.Data)] = n.lengths[len(t.Data)] || n.Rank() == n.Size()-1
		for data := t.Data; len(data) >= 8; data = data[8:] {
			key := binary.NativeEndian.Uint64(data) & fraction
			if _, wanted := n.seen[key]; wanted {
				n.seen[key] = true
			}
		}
		n.mu.Unlock()
	}
	n.Network.Start(t, id)
}

// product returns A X by the matrix's own entries.
func product[T crs.Scalar](a *crs.Matrix[T], x crs.Dense[T]) crs.Dense[T] {
	rows, _ := a.Dims()
	b := crs.NewDense[T](rows, x.Cols)
	start, columns := a.Pattern().Arrays()
	for i := range rows {
		for p := start[i]; p < start[i+1]; p++ {
			for j := range x.Cols {
				b.Data[i*b.Stride+j] += a.Values()[p] * x.Data[columns[p]*x.Stride+j]
			}
		}
	}
	return b
}

// finds has a rank solve for its rows of B, and compares them with those of the solution.
func finds[T crs.Scalar](t *testing.T, f *Joined[T], op crs.Op, want, b crs.Dense[T], tolerance float64) {
	t.Helper()
	rows, cols, first, firstCol := f.rows, f.cols, f.first, f.firstCol
	if op != crs.Plain {
		rows, cols, first, firstCol = cols, rows, firstCol, first
	}
	x := crs.NewDense[T](cols, b.Cols)
	expect(t, f.Solve(t.Context(), x, denseRows(b, first, first+rows), op), nil)
	if e := vectors.LargestDifference(x.Data, vectors.Clone(denseRows(want, firstCol, firstCol+cols)).Data); !(e <= tolerance) {
		t.Errorf("under the operation %d, the rows from %d on are off by %g", op, firstCol, e)
	}
}

// withSymmetricPattern returns an unsymmetric matrix whose diagonal dominates.
func withSymmetricPattern[T crs.Scalar](n int, edges []testmatrix.Edge) *crs.Matrix[T] {
	rng := seeded()
	return mapped(testmatrix.Definite[T](seeded(), n, edges), func(i, j int, x T) T {
		if i == j {
			return x + 6
		}
		return testmatrix.Value[T](rng)
	})
}

// stacked returns the rows of one matrix above those of another.
func stacked[T crs.Scalar](top, bottom *crs.Matrix[T]) *crs.Matrix[T] {
	start, columns := top.Pattern().Arrays()
	lowerStart, lower := bottom.Pattern().Arrays()
	start = append([]int(nil), start...)
	for _, end := range lowerStart[1:] {
		start = append(start, len(columns)+end)
	}
	_, cols := top.Dims()
	return must(crs.New(len(start)-1, cols, start, append(columns[:len(columns):len(columns)], lower...), append(top.Values()[:top.NNZ():top.NNZ()], bottom.Values()...)))
}

func denseRow[T crs.Scalar](cols int) *crs.Matrix[T] {
	columns := make([]int, cols)
	for j := range columns {
		columns[j] = j
	}
	return must(crs.New(1, cols, []int{0, cols}, columns, testmatrix.Dense[T](seeded(), 1, cols).Data[:cols]))
}

// Rank 0 gets the diagonal, and the entries of its own part of the factor. The last rank has half of the rows.
func TestRankZeroGetsTheValuesOfItsOwnPartAlone(t *testing.T) {
	n, edges := testmatrix.Grid(12, 12, 12)
	a, general, kkt := testmatrix.Definite[float64](seeded(), n, edges), withSymmetricPattern[float64](n, edges), testmatrix.KKT[float64](seeded(), n, edges, 3)
	indefinite := mapped(a, func(i, j int, x float64) float64 {
		if i == j {
			return x / 3
		}
		return x
	})
	n, edges = testmatrix.Grid(150, 140)
	weak := testmatrix.Indefinite[float64](seeded(), n, edges, 0.5)
	for name, c := range map[string]struct {
		a       *crs.Matrix[float64]
		o       tacho.Options
		method  factor.Method
		matches bool
	}{
		"Cholesky":              {a: a, method: tacho.Cholesky},
		"a caller's analysis":   {a: a, o: tacho.Options{Analysis: must(tacho.Analyze(t.Context(), a.Pattern(), nil))}, method: tacho.Cholesky},
		"a fall back to LDL'":   {a: indefinite, method: tacho.LDL},
		"a fall back to double": {a: mapped(a, func(_, _ int, x float64) float64 { return x * 0x1p200 }), o: tacho.Options{Mixed: true}, method: tacho.Cholesky},
		"a saddle point":        {a: kkt, method: tacho.LDL},
		"pairs":                 {a: weak, method: tacho.LDL, matches: true},
		"LU":                    {a: general, method: tacho.LU},
		"LU with a matching":    {a: kkt, o: tacho.Options{Method: tacho.LU}, method: tacho.LU, matches: true},
		"the normal equations":  {a: stacked(a, general), method: tacho.LeastSquares},
		"the augmented system":  {a: stacked(general, denseRow[float64](12*12*12)), method: tacho.LeastSquares},
	} {
		t.Run(name, func(t *testing.T) {
			rows, cols := c.a.Dims()
			last, want := rowsOf(c.a, rows/2, rows), testmatrix.Dense[float64](seeded(), cols, 1)
			b, tap := product(c.a, want), newTap(last.Values())
			asEqualsOn(t, rows, tap.on, func(_, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
				f := must(factorize(rowsOf(c.a, lo, hi), &c.o))
				defer f.Close()
				expect(t, f.Refactorize(t.Context(), rowsOf(c.a, lo, hi)), nil)
				finds(t, f, crs.Plain, want, b, 1e-7)
				if s := must(f.Summary()); s.Method != c.method || strings.Contains(s.Reason, "dense rows") != strings.Contains(name, "augmented") || c.o.Mixed && s.Fallback == "" {
					t.Errorf("the matrix misses its case: %+v", s)
				}
			})
			if tap.share() > mostSeen {
				t.Errorf("rank 0 gets %.2f of the last rank's values", tap.share())
			}
			if weighed := tap.lengths[2*last.NNZ()]; weighed != c.matches {
				t.Errorf("that rank 0 gets the weights of a matching is %v", weighed)
			}
		})
	}
}

func TestRankZeroGetsTheRightHandSidesOfItsOwnPivotsAlone(t *testing.T) {
	n, edges := testmatrix.Grid(12, 12, 12)
	a := testmatrix.Definite[float64](seeded(), n, edges)
	for name, a := range map[string]*crs.Matrix[float64]{"Cholesky": a, "LDL'": testmatrix.KKT[float64](seeded(), n, edges, 3), "LU": withSymmetricPattern[float64](n, edges)} {
		for _, o := range []tacho.Options{{}, {Mixed: true}, {Refinement: tacho.NoRefinement}} {
			n, _ := a.Dims()
			want := testmatrix.Dense[float64](seeded(), n, 50)
			b := product(a, want)
			tap := newTap(denseRows(b, n/2, n).Data)
			asEqualsOn(t, n, tap.on, func(_, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
				f := must(factorize(rowsOf(a, lo, hi), &o))
				defer f.Close()
				finds(t, f, crs.Plain, want, b, 1e-10)
				if s := must(f.Summary()); s.Fallback != "" {
					t.Errorf("%s falls back: %s", name, s.Fallback)
				}
			})
			if tap.share() > mostSeen {
				t.Errorf("%s with %+v: rank 0 gets %.2f of the last rank's right-hand sides", name, o, tap.share())
			}
		}
	}
}

func TestBlocksOfLUTakeAShareOfTheColumnsAtATime(t *testing.T) {
	const columns = 11
	a := inBlocks()
	n, _ := a.Dims()
	want, tap := testmatrix.Dense[float64](seeded(), n, columns), newTap(nil)
	b := product(a, want)
	asEqualsOn(t, n, tap.on, func(_, lo, hi int, factorize func(*crs.Matrix[float64], *tacho.Options) (*Joined[float64], error)) {
		f := must(factorize(rowsOf(a, lo, hi), nil))
		defer f.Close()
		finds(t, f, crs.Plain, want, b, 1e-8)
	})
	if perColumn := 8 * (n - n/2); tap.lengths[columns*perColumn] || !tap.lengths[3*perColumn] {
		t.Error("the last rank does not send three columns at a time")
	}
}

// Two floating bodies each have the constants for a null space. The loads cancel in all, but only one of them on each body.
func TestARightHandSideIsFoundOutOfRangeWithoutAGathering(t *testing.T) {
	n, edges := testmatrix.Grid(20, 20)
	for _, e := range edges {
		edges = append(edges, testmatrix.Edge{n + e[0], n + e[1]})
	}
	springs := testmatrix.Definite[float64](seeded(), 2*n, edges)
	start, _ := springs.Pattern().Arrays()
	for opposite, outside := range map[int]bool{n - 1: false, 2*n - 1: true} {
		a := mapped(rowsOf(springs, 0, 2*n), func(i, j int, x float64) float64 {
			if i != j {
				return -math.Abs(x)
			}
			sum := -x
			for _, entry := range springs.Values()[start[i]:start[i+1]] {
				sum += math.Abs(entry)
			}
			return sum * (1 + 0x1p-49)
		})
		x, b, tap := crs.NewDense[float64](2*n, 1), crs.NewDense[float64](2*n, 1), newTap(rowsOf(a, n, 2*n).Values())
		b.Data[0], b.Data[opposite] = 1, -1
		check(t, messagetest.Run(4, func(n message.Network) error {
			_, err := ranks.Run(t.Context(), tap.on(n), "goroutines", func(w *ranks.World) error {
				var o tacho.Options
				r, err := tacho.Solve(t.Context(), x, b, deal((*World)(w), a, &o), &o)
				if expect(t, err, nil); !isSingular(r.Summary) || (len(r.Warnings) == 2) != outside {
					t.Errorf("opposite loads on the rows 0 and %d give %v", opposite, r.Warnings)
				}
				return nil
			})
			return err
		}))
		if tap.share() > mostSeen {
			t.Errorf("rank 0 gets %.2f of the second body's values", tap.share())
		}
	}
}
