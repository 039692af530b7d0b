package incomplete

// The work of each phase, as docs/incomplete.md gives it. Each count is one that no method on this storage avoids.

import (
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/perf"
)

const indexBytes = 4

func arithmetic[T scalar.Number](flops float64, traffic perf.Traffic) perf.Work {
	if scalar.IsComplex[T]() {
		flops *= 4
	}
	return perf.Work{Flops: flops, Single: scalar.IsSingle[T](), Traffic: []perf.Traffic{traffic}, Launches: 1}
}

// sizes returns the rows, the entries of both triangles of A, and those of U.
func (a *Analysis) sizes() (n, nnzA, nnzU float64) {
	return float64(a.layout.Len()), float64(len(a.matrix.columns)), float64(len(a.layout.Columns))
}

// SymbolicWork is that of finding the pattern of U.
func (a *Analysis) SymbolicWork() perf.Work {
	n, _, nnzU := a.sizes()
	stored := float64(a.pattern.NNZ())
	return perf.Work{Traffic: []perf.Traffic{{Read: 8 * (n + stored), Written: 8*n + indexBytes*nnzU}, {Random: stored, Footprint: indexBytes * n}}}
}

// FactorWork is that of one factorization. Of an incomplete one it counts the flops that no pattern drops:
// an entry is scaled, and updates a pivot.
func FactorWork[T scalar.Number](a *Analysis) perf.Work {
	n, nnzA, nnzU := a.sizes()
	size, flops := float64(scalar.Size[T]()), 3*nnzU-2*n
	if a.complete {
		flops = a.Flops()
	}
	return arithmetic[T](flops, perf.Traffic{Read: (nnzA+n)/2*size + indexBytes*nnzU, Written: size * nnzU})
}

// SolveWork is that of the solves with U' and with U.
func SolveWork[T scalar.Number](a *Analysis, columns int) perf.Work {
	n, _, nnzU := a.sizes()
	size := float64(scalar.Size[T]())
	factor, block := (indexBytes+size)*nnzU, size*n*float64(columns)
	return arithmetic[T]((4*nnzU-2*n)*float64(columns), perf.Traffic{Read: 2 * factor, Written: 2 * block, Footprint: factor + block})
}

// IterationWork is that of so many iterations of conjugate gradients: two sweeps, a product, and x, r, p and q.
func IterationWork[T scalar.Number](a *Analysis, iterations int) perf.Work {
	n, nnzA, nnzU := a.sizes()
	size, times := float64(scalar.Size[T]()), float64(iterations)
	factor, matrix, updated := (indexBytes+size)*nnzU, (indexBytes+size)*nnzA, 4*size*n
	return arithmetic[T](times*(4*nnzU+2*nnzA+2*n),
		perf.Traffic{Read: times * (2*factor + matrix), Written: times * updated, Footprint: factor + matrix + updated})
}
