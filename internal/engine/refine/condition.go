package refine

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

const (
	// probes go through the factor together, at little more than the cost of one.
	probes = 4
	// maxRounds is rarely reached: the estimate usually stops rising in the second.
	maxRounds = 5
	// exactRows is the size up to which every column of the inverse costs no more than the search.
	exactRows = 4 * probes
)

// Condition estimates |A| |inv(A)| in the 1-norm, from below, by Hager's ascent on several vectors at once
// (Higham and Tisseur, 2000). The 1-norm of inv(A) x is convex in x and greatest at a unit vector; each round moves to
// the untried unit vectors along which its gradient, inv(A') sign(inv(A) x), is steepest.
func (s System[T]) Condition(ctx context.Context, solve, solveAdjoint Solver[T]) (float64, error) {
	n, _ := s.Dims()
	if n == 0 {
		return 1, nil
	}
	// Probes of size sqrt|A| keep the solves in range however A is scaled.
	root, sums := math.Inf(1), make([]float64, n)
	for _, unit := range []float64{1, 0x1p-64} {
		if clear(sums); math.IsInf(root, 1) {
			s.Transposed(true).SumRows(sums, unit)
			root = math.Sqrt(slices.Max(sums)) / math.Sqrt(unit)
		}
	}
	x, tried, best := firstProbes[T](n, root), map[int]bool{}, 0.0
	for round := 1; ; round++ {
		if err := solve(ctx, x, x); err != nil {
			return 0, err
		}
		estimate := takeSigns(x, root)
		if estimate <= best || round == maxRounds || n <= exactRows {
			return max(best, estimate) * root, nil
		}
		best = estimate
		if err := solveAdjoint(ctx, x, x); err != nil {
			return 0, err
		}
		rows := steepestRows(x, tried)
		clear(x.Data)
		for j, i := range rows {
			x.Data[i*x.Stride+j], tried[i] = scalar.FromReal[T](root), true
		}
	}
}

// firstProbes returns columns of the given 1-norm: a constant one and some of random signs, or all unit vectors.
func firstProbes[T scalar.Number](n int, norm float64) crs.Dense[T] {
	if n <= exactRows {
		x := crs.NewDense[T](n, n)
		for i := range n {
			x.Data[i*n+i] = scalar.FromReal[T](norm)
		}
		return x
	}
	x, entry, rng := crs.NewDense[T](n, probes), scalar.FromReal[T](norm/float64(n)), rand.NewPCG(1, 2)
	for p := range x.Data {
		if x.Data[p] = entry; p%probes > 0 && rng.Uint64()&1 == 1 {
			x.Data[p] = -entry
		}
	}
	return x
}

// takeSigns returns the largest 1-norm of a column, and scales each entry to the given modulus.
func takeSigns[T scalar.Number](x crs.Dense[T], modulus float64) float64 {
	sums := make([]float64, x.Cols)
	for i := range x.Rows {
		for j := range sums {
			entry, sign := &x.Data[i*x.Stride+j], complex128(1)
			if z, size := scalar.Complex(*entry), scalar.Abs(*entry); size > 0 {
				sums[j], sign = sums[j]+size, complex(real(z)/size, imag(z)/size)
			}
			*entry = scalar.From[T](sign * complex(modulus, 0))
		}
	}
	return slices.Max(sums)
}

// steepestRows returns the untried rows that hold the largest entries, one for each column.
func steepestRows[T scalar.Number](x crs.Dense[T], tried map[int]bool) []int {
	rows, slopes := make([]int, 0, x.Cols+1), make([]float64, x.Rows)
	for i := range x.Rows {
		for _, entry := range x.Data[i*x.Stride:][:x.Cols] {
			slopes[i] = max(slopes[i], scalar.Abs(entry))
		}
		if (len(rows) < x.Cols || slopes[i] > slopes[rows[x.Cols-1]]) && !tried[i] {
			rows = append(rows, i)
			slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(slopes[b], slopes[a]) })
			rows = rows[:min(len(rows), x.Cols)]
		}
	}
	return rows
}
