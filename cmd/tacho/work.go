package main

import (
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/perf"
)

// These are the counts of the solver's phases, as docs/phases.md gives them. Each is work that no method avoids.

// flopsPerOperation is 4 for a complex type: a complex multiply-add is four real ones.
func flopsPerOperation[T crs.Scalar]() float64 {
	if scalar.IsComplex[T]() {
		return 4
	}
	return 1
}

func symbolicWork(a *cholesky.Analysis) perf.Work {
	inner := (*symbolic.Analysis)(a)
	n, entries := float64(a.Len()), float64(len(inner.Entries().List))
	return perf.Work{Traffic: []perf.Traffic{
		{Read: 8 * (n + entries), Written: 4*n + 8*entries + 4*float64(len(inner.Tree().Rel))},
		{Random: entries, Footprint: 4 * n},
	}}
}

func factorWork[T crs.Scalar](a *cholesky.Analysis) perf.Work {
	size, entries := float64(scalar.Size[T]()), float64(len((*symbolic.Analysis)(a).Entries().List))
	return perf.Work{Flops: a.Flops() * flopsPerOperation[T](), Single: scalar.IsSingle[T](),
		Traffic: []perf.Traffic{{Read: entries * size, Written: float64(a.NNZ()) * size}}}
}

func solveWork[T crs.Scalar](n int, nnzL int64, columns int) perf.Work {
	factor, block := float64(nnzL)*float64(scalar.Size[T]()), float64(n)*float64(columns)*float64(scalar.Size[T]())
	return perf.Work{Flops: float64(4*nnzL-2*int64(n)) * float64(columns) * flopsPerOperation[T](), Single: scalar.IsSingle[T](),
		Traffic: []perf.Traffic{{Read: 2*factor + block, Written: block, Footprint: factor + 2*block}}}
}

func checkWork[T crs.Scalar](s system[T], columns int) perf.Work {
	n, _ := s.matrix.Dims()
	size := float64(scalar.Size[T]())
	return perf.Work{Flops: 2 * float64(fullNNZ(s.matrix.Pattern(), s.triangle)) * float64(columns) * flopsPerOperation[T](), Single: scalar.IsSingle[T](),
		Traffic: []perf.Traffic{{Read: float64(s.matrix.NNZ())*(8+size) + 2*float64(n)*float64(columns)*size}}}
}
