package tacho_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// followsCalls makes random calls that change a factor, and holds it to a matrix that is kept apart. It returns all solutions.
func followsCalls[T crs.Scalar](t *testing.T, first *crs.Matrix[T], o tacho.Options, seed, calls int) (solutions []T) {
	ctx, rng, a := t.Context(), seeded(seed), first
	n, _ := a.Dims()
	patch := someRows(rng, n, 3)
	if seed%2 == 1 && o.Method != tacho.LeastSquares {
		o.Changing = patch
	}
	f := must(tacho.Factorize(ctx, a.Triangle(o.Triangle, 0), &o))
	var undo []*crs.Matrix[T]
	var history []int
	update := func(w *crs.Matrix[T]) {
		if err := f.Update(ctx, w); !errors.Is(err, errors.ErrUnsupported) && check(t, err) {
			if rows, _ := w.Dims(); rows > n {
				undo = nil
			} else {
				undo = append(undo, w)
			}
			a = plusGram(a, w, 1)
		}
	}
	refactorRows := func(rows []int) {
		a, undo = copied(a), nil
		scaleRowsAndColumns(a, rows, 0.9+0.2*rng.Float64())
		check(t, f.RefactorizeRows(ctx, a.Triangle(o.Triangle, 0), rows))
	}
	for range calls {
		call := rng.IntN(12)
		switch history = append(history, call); call {
		case 0:
			update(randomColumns[T](rng, n, []int{1, 3, 9, n}[rng.IntN(4)], anEntryOf(rng, a)))
		case 1:
			update(randomColumns[T](rng, n, 1+rng.IntN(3), func(int) []int { return someRows(rng, n, 2) }))
		case 2:
			update(randomColumns[T](rng, n+2, 4, func(c int) []int { return []int{rng.IntN(n), n + c/2} }))
		case 3:
			if last := len(undo) - 1; last >= 0 {
				check(t, f.Downdate(ctx, undo[last]))
				a, undo = plusGram(a, undo[last], -1), undo[:last]
			}
		case 4, 5:
			refactorRows(patch)
		case 6, 7:
			refactorRows(someRows(rng, n, 2))
		case 8:
			var file bytes.Buffer
			if err := f.Save(ctx, &file); !errors.Is(err, errors.ErrUnsupported) && check(t, err) {
				f, first = must(tacho.Load[T](ctx, &file, &tacho.Options{Refinement: o.Refinement, Threads: o.Threads})), a
			}
		case 9:
			a, undo = first, nil
			check(t, f.RefactorizeRows(ctx, a.Triangle(o.Triangle, 0), patch))
		case 10: // a refusal of rows that have not been named before
			rows, bad := someRows(rng, n, 2), copied(a)
			scaleRowsAndColumns(bad, rows, math.NaN())
			fails[*crs.NotFiniteError](t, f.RefactorizeRows(ctx, bad.Triangle(o.Triangle, 0), rows))
			refactorRows(rows)
		case 11:
			w := randomColumns[T](rng, n, 2, anEntryOf(rng, a))
			if w.Values()[0] = 1e15; f.Downdate(ctx, w) == nil {
				t.Fatal("a downdate has made the matrix indefinite")
			}
		}
		n, _ = a.Dims()
		x, b := crs.NewDense[T](n, 1), aLoad[T](n)
		check(t, f.SolveMany(ctx, x, b))
		if e := testmatrix.BackwardError(a, x, b); !(e < 1e6) || t.Failed() {
			t.Fatalf("seed %d: after the calls %v, the error is %.3g", seed, history, e*scalar.Roundoff[T]())
		}
		solutions = slices.Concat(solutions, x.Data, solvesSparsely(t, f, n, rng.IntN(3), 1+rng.IntN(3), 1+rng.IntN(2)))
	}
	return solutions
}

func followsCallsOnAnyThreads[T crs.Scalar](t *testing.T, a *crs.Matrix[T], o tacho.Options, seeds int) {
	for seed := range seeds {
		o.Threads = 1
		serial := followsCalls(t, a, o, seed, 30)
		if o.Threads = 2 + 3*(seed%2); !slices.Equal(serial, followsCalls(t, a, o, seed, 30)) {
			t.Errorf("seed %d gives other bits on %d threads", seed, o.Threads)
		}
	}
}

func TestChangesOfAllKindsComeInAnyOrder(t *testing.T) {
	forEachKind(t, func(t *testing.T, a *crs.Matrix[float64], o tacho.Options) { followsCallsOnAnyThreads(t, a, o, 2) })
	n, edges := testmatrix.Grid(14, 14)
	for _, o := range []tacho.Options{{}, {Mixed: true}, {Semidefinite: true}, {Method: tacho.LeastSquares}} {
		followsCallsOnAnyThreads(t, testmatrix.Definite[float64](seeded(1), n, edges), o, 2)
	}
}
