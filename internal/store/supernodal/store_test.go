package supernodal_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 1)) }

func treeOf(t *testing.T, n int, edges []testmatrix.Edge) *symbolic.Tree {
	p := testmatrix.Definite[float64](seeded(), n, edges).Pattern()
	return must(symbolic.Analyze(t.Context(), p, 0, (*symbolic.Ordered)(must(ordering.Order(t.Context(), p))), 0, 1)).Tree()
}

// eachTree visits a forest, a deep tree, and a top of two panels, each with the name of every kernel set.
func eachTree(t *testing.T, visit func(t *testing.T, tree *symbolic.Tree, kernels string)) {
	for name, graph := range map[string]func() (int, []testmatrix.Edge){
		"forest":   func() (int, []testmatrix.Edge) { return testmatrix.Random(seeded(), 90, 70) },
		"cube":     func() (int, []testmatrix.Edge) { return testmatrix.Grid(7, 6, 7) },
		"bordered": func() (int, []testmatrix.Edge) { return testmatrix.Bordered(290, 197) },
	} {
		n, edges := graph()
		tree := treeOf(t, n, edges)
		for _, kernels := range kernel.Names() {
			t.Run(name+"/"+kernels, func(t *testing.T) { visit(t, tree, kernels) })
		}
	}
}

// An entry is a stored number, by pivots. On the diagonal, that is the reciprocal of U's.
type entry[T scalar.Number] struct {
	i, j int32
	x    T
}

// randomStore returns a store with a well-conditioned U, and its entries by rows.
func randomStore[T scalar.Number](tree *symbolic.Tree, kernels string, unit bool) (s *supernodal.Store[T], entries []entry[T]) {
	set, rng, later := kernel.Named[T](kernels), seeded(), tree.Columns()
	s = supernodal.NewStore(supernodal.NewLayout(tree, set.Lanes), set)
	for _, block := range s.Blocks {
		clear(block)
	}
	for node := range tree.Len() {
		front := later[tree.RelStart[node]:tree.RelStart[node+1]]
		for j := tree.First[node+1] - 1; j >= tree.First[node]; j-- {
			front = slices.Concat([]int32{j}, front)
		}
		for ; len(front) > 0 && front[0] < tree.First[node+1]; front = front[1:] {
			diagonal := 1 + rng.Float64()
			if unit {
				diagonal = 1
			}
			entries = append(entries, entry[T]{front[0], front[0], scalar.FromReal[T](diagonal)})
			for _, j := range front[1:] {
				entries = append(entries, entry[T]{front[0], j, testmatrix.Value[T](rng) * scalar.FromReal[T](0.5/float64(len(front)))})
			}
		}
	}
	for _, e := range entries {
		*s.Find(e.i, e.j, later) = e.x
	}
	return s, entries
}

func TestEveryEntryHasAPlaceOfItsOwn(t *testing.T) {
	eachTree(t, func(t *testing.T, tree *symbolic.Tree, kernels string) {
		s, entries := randomStore[float32](tree, kernels, false)
		later, places, found := tree.Columns(), map[*float32]bool{}, 0
		for _, e := range entries {
			places[s.Find(e.i, e.j, later)] = true
		}
		for j := range int32(len(tree.Perm)) {
			for i := range j + 1 {
				if s.Find(i, j, later) != nil {
					found++
				}
			}
		}
		if len(places) != len(entries) || found != len(entries) || s.Elements() < len(entries) {
			t.Errorf("%d entries have %d places in %d elements, and %d are found", len(entries), len(places), s.Elements(), found)
		}
	})
}

func TestPanelsCoverThePivotsAndFollowEachOtherInTheirBlocks(t *testing.T) {
	eachTree(t, func(t *testing.T, tree *symbolic.Tree, kernels string) {
		l := supernodal.NewLayout(tree, kernel.Named[float64](kernels).Lanes)
		pivot, ends := int32(0), make([]int, len(l.BlockSizes))
		for s := range int32(tree.Len()) {
			_, m := tree.Size(s)
			for _, p := range l.PanelsOf(s) {
				if p.First != pivot || p.K > symbolic.MaxPanel || p.First+p.K+p.M != tree.First[s+1]+int32(m) || int(p.Offset) != ends[p.Block] {
					t.Fatalf("%+v follows pivot %d and element %d", p, pivot, ends[p.Block])
				}
				pivot, ends[p.Block] = pivot+p.K, ends[p.Block]+l.PanelSize(&p)
				if ends[p.Block]+l.Lanes > l.BlockSizes[p.Block] {
					t.Fatalf("%+v leaves no vector to spare in its block", p)
				}
			}
			if pivot != tree.First[s+1] {
				t.Fatalf("the panels of supernode %d end at pivot %d", s, pivot)
			}
		}
	})
}

func TestExportsGiveBackWhatWasStored(t *testing.T) {
	eachTree(t, func(t *testing.T, tree *symbolic.Tree, kernels string) {
		s, entries := randomStore[complex64](tree, kernels, false)
		n := len(tree.Perm)
		same := func(name string, rows func([]int32) ([]int, []int, []complex64), place func(entry[complex64]) entry[complex64]) {
			start, columns, values := rows(tree.Columns())
			got := must(crs.New(n, n, start, columns, values))
			var is, js []int
			var xs []complex64
			for _, e := range entries {
				e = place(e)
				is, js, xs = append(is, int(e.i)), append(js, int(e.j)), append(xs, e.x)
			}
			if want := must(crs.FromTriplets(n, n, is, js, xs)); !got.Pattern().Equal(want.Pattern()) || !slices.Equal(got.Values(), want.Values()) {
				t.Errorf("%s gives another matrix", name)
			}
		}
		same("Rows", s.Rows, func(e entry[complex64]) entry[complex64] { return e })
		same("LowerRows", s.LowerRows, func(e entry[complex64]) entry[complex64] {
			if e.i, e.j = tree.Perm[e.i], tree.Perm[e.j]; e.i < e.j {
				e.i, e.j, e.x = e.j, e.i, scalar.Conj(e.x)
			}
			return e
		})
		var reciprocals []complex64
		for run := range s.Reciprocals {
			reciprocals = append(reciprocals, run...)
		}
		if k := slices.IndexFunc(entries, func(e entry[complex64]) bool { return e.i == e.j && reciprocals[e.i] != e.x }); k >= 0 {
			t.Errorf("Reciprocals misses %v", entries[k])
		}
	})
}

// randomDiagonal pairs about half of the pivots.
func randomDiagonal[T scalar.Number](tree *symbolic.Tree) *supernodal.Diagonal[T] {
	rng, d := seeded(), &supernodal.Diagonal[T]{Coupling: make([]T, len(tree.Perm))}
	for range tree.Perm {
		d.Scale = append(d.Scale, scalar.FromReal[T](math.Ldexp(1, rng.IntN(3)-1)))
		d.Inverse = append(d.Inverse, scalar.FromReal[T](rng.NormFloat64()))
	}
	for s := range tree.Len() {
		for k := tree.First[s] + rng.Int32N(2); k+1 < tree.First[s+1]; k += 2 + rng.Int32N(3) {
			d.Coupling[k] = testmatrix.Value[T](rng)
		}
	}
	return d
}

// substitute solves for one right-hand side, by pivots, entry by entry.
func substitute[T scalar.Number](x []complex128, entries []entry[T], d *supernodal.Diagonal[T], sweeps supernodal.Sweeps) {
	scale := func() {
		for k := 0; d != nil && k < len(x); k++ {
			x[k] *= scalar.Complex(d.Scale[k])
		}
	}
	scale()
	for _, e := range entries {
		switch u := cmplx.Conj(scalar.Complex(e.x)); {
		case sweeps&supernodal.Forward == 0:
		case e.i == e.j:
			x[e.i] *= u
		default:
			x[e.j] -= u * x[e.i]
		}
	}
	if y := slices.Clone(x); d != nil {
		for k := range x {
			x[k] *= scalar.Complex(d.Inverse[k])
			if k > 0 {
				b := scalar.Complex(d.Coupling[k-1])
				x[k-1], x[k] = x[k-1]+b*y[k], x[k]+cmplx.Conj(b)*y[k-1]
			}
		}
	}
	for _, e := range slices.Backward(entries) {
		switch u := scalar.Complex(e.x); {
		case sweeps&supernodal.Backward == 0:
		case e.i == e.j:
			x[e.i] *= u
		default:
			x[e.i] -= u * x[e.j]
		}
	}
	scale()
}

// solves sets each sweep against substitution, and three threads that work in place against one that does not.
func solves[T scalar.Number](t *testing.T, tree *symbolic.Tree, kernels string, d *supernodal.Diagonal[T], widths ...int) {
	store, entries := randomStore[T](tree, kernels, d != nil)
	serial, parallel, n := supernodal.NewSolver(store, 1), supernodal.NewSolver(store, 3), len(tree.Perm)
	serial.Diagonal, parallel.Diagonal = d, d
	all := []supernodal.Sweeps{supernodal.Both, supernodal.Forward, supernodal.Backward}
	if d != nil {
		all = all[:1]
	}
	for _, sweeps := range all {
		for _, width := range widths {
			name := fmt.Sprintf("%T, sweeps %d, %d columns", store, sweeps, width)
			x, b := testmatrix.Dense[T](seeded(), n, width), testmatrix.Dense[T](seeded(), n, width)
			inPlace := testmatrix.Dense[T](seeded(), n, width)
			if !must(serial.Solve(t.Context(), x, b, sweeps)) || !must(parallel.Solve(t.Context(), inPlace, inPlace, sweeps)) || !slices.Equal(x.Data, inPlace.Data) {
				t.Fatalf("%s: the solution is not finite, or has other bits in parallel", name)
			}
			for _, c := range slices.Compact([]int{0, width / 2, width - 1}) {
				want := make([]complex128, n)
				for k, i := range tree.Perm {
					want[k] = scalar.Complex(b.Data[int(i)*b.Stride+c])
				}
				substitute(want, entries, d, sweeps)
				for k, i := range tree.Perm {
					if got := scalar.Complex(x.Data[int(i)*x.Stride+c]); !(cmplx.Abs(got-want[k]) <= 300*scalar.Roundoff[T]()*(1+cmplx.Abs(want[k]))) {
						t.Fatalf("%s: x(%d, %d) is %v, want %v", name, i, c, got, want[k])
					}
				}
			}
		}
	}
}

// widths are one column, part of a vector, whole vectors, and more than go through the factor together.
var widths = []int{1, 3, 16, 49}

func TestEachSweepAgreesWithSubstitution(t *testing.T) {
	eachTree(t, func(t *testing.T, tree *symbolic.Tree, kernels string) {
		solves[float32](t, tree, kernels, nil, widths...)
		solves[float64](t, tree, kernels, nil, widths...)
		solves[complex64](t, tree, kernels, nil, widths...)
		solves[complex128](t, tree, kernels, nil, widths...)
	})
}

func TestADiagonalScalesAndDividesByItsBlocks(t *testing.T) {
	eachTree(t, func(t *testing.T, tree *symbolic.Tree, kernels string) {
		solves(t, tree, kernels, randomDiagonal[float32](tree), widths...)
		solves(t, tree, kernels, randomDiagonal[complex128](tree), widths...)
	})
}

func TestAFrontThatIsCutIntoTasksSolvesAsWell(t *testing.T) {
	const n = 1100
	tree := &symbolic.Tree{First: []int32{0, n}, Parent: []int32{-1}, RelStart: []int{0, 0}, Units: []symbolic.Unit{{Hi: 1, Top: true}}}
	for _, i := range seeded().Perm(n) {
		tree.Perm = append(tree.Perm, int32(i))
	}
	tree.LinkChildren()
	solves[float64](t, tree, must(kernel.Selected()), nil, 1, 2)
}

func TestCallersShareASolverAndEachLearnsOfItsOwnOverflow(t *testing.T) {
	eachTree(t, func(t *testing.T, tree *symbolic.Tree, kernels string) {
		store, _ := randomStore[float64](tree, kernels, false)
		solver, n := supernodal.NewSolver(store, 2), len(tree.Perm)
		var callers sync.WaitGroup
		for caller := range 12 {
			callers.Go(func() {
				x, want := testmatrix.Dense[float64](seeded(), n, 1+caller%2), caller < 4
				if !want {
					x.Data[caller*n/12*x.Stride+x.Cols-1] = math.Inf(1)
				}
				if finite := must(solver.Solve(t.Context(), x, x, supernodal.Sweeps(1+caller%3))); finite != want {
					t.Errorf("caller %d is told that finite is %v", caller, finite)
				}
			})
		}
		callers.Wait()
	})
}
