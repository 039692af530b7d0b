package incomplete

// The work of each phase, in the terms of docs/model.md. Each count is one that no method on this storage avoids.
//
//	              flops                     R                     W
//	symbolic                                8 (n + e)             8n + 4l, and G = e with F = 4n
//	factor        3l - 2n; f if complete    s (a + n) / 2 + 4l    sl
//	an iteration  4l + 2a + 2n              (4 + s)(2l + a)       4sn
//	trisolve      k (4l - 2n)               2 (4 + s) l           2snk

import (
	"math"

	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/perf"
)

const indexBytes = 4

// sizes returns the rows, the entries of both triangles of A, and those of U.
func (a *Analysis) sizes() (n, nnzA, nnzU float64) {
	return float64(a.layout.Len()), float64(len(a.matrix.columns)), float64(len(a.layout.Columns))
}

// Work is that of finding the pattern of U.
func (a *Analysis) Work(engine.Phase, int) engine.Work {
	n, _, nnzU := a.sizes()
	stored := float64(a.pattern.NNZ())
	w := engine.Work{Count: perf.Work{Traffic: []perf.Traffic{{Read: 8 * (n + stored), Written: 8*n + indexBytes*nnzU}, {Random: stored, Footprint: indexBytes * n}}}}
	return w.With(a.effort("level pattern", 1, 1, true), 0)
}

// effort is that of so many passes of the named routine over the rows of U, and perhaps over their pairs of entries.
func (a *Analysis) effort(name string, passes, ways float64, pairs bool) engine.Effort {
	n, _, nnzU := a.sizes()
	e := engine.Effort{{Routine: name + " rows", Units: passes * n, Ways: ways}, {Routine: name + " entries", Units: passes * nnzU, Ways: ways}}
	if pairs {
		e = append(e, tally.Count{Routine: name + " pairs", Units: passes * a.Flops(), Ways: ways})
	}
	return e
}

// FactorWork is that of one factorization. Of an incomplete one it counts the flops that no pattern drops:
// an entry is scaled, and updates a pivot.
func FactorWork[T scalar.Number](a *Analysis) engine.Work {
	n, nnzA, nnzU := a.sizes()
	size, flops := float64(scalar.Size[T]()), 3*nnzU-2*n
	if a.complete {
		flops = a.Flops()
	}
	return engine.Arithmetic[T](flops, perf.Traffic{Read: (nnzA+n)/2*size + indexBytes*nnzU, Written: size * nnzU}).
		With(a.effort("level factor", 1, float64(a.Tasks()), true), 0)
}

// SolveWork is that of the solves with U' and with U.
func SolveWork[T scalar.Number](a *Analysis, columns int) engine.Work {
	n, _, nnzU := a.sizes()
	size := float64(scalar.Size[T]())
	factor, block := (indexBytes+size)*nnzU, size*n*float64(columns)
	return engine.Arithmetic[T]((4*nnzU-2*n)*float64(columns), perf.Traffic{Read: 2 * factor, Written: 2 * block, Footprint: factor + block}).
		With(a.effort("level solve", math.Sqrt(float64(columns)), float64(a.Tasks()), false), 0)
}

// IterationWork is that of so many iterations of conjugate gradients: two sweeps, a product, and x, r, p and q.
func IterationWork[T scalar.Number](a *Analysis, iterations int) engine.Work {
	n, nnzA, nnzU := a.sizes()
	size, times := float64(scalar.Size[T]()), float64(iterations)
	factor, matrix, updated := (indexBytes+size)*nnzU, (indexBytes+size)*nnzA, 4*size*n
	return engine.Arithmetic[T](times*(4*nnzU+2*nnzA+2*n),
		perf.Traffic{Read: times * (2*factor + matrix), Written: times * updated, Footprint: factor + matrix + updated}).
		With(a.effort("iteration", times, float64(a.Tasks()), false), 0)
}
