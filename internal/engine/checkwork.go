package engine

// The work of checking and refining a solution, which is the same for every method.

import (
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/perf"
)

// CheckWork counts a residual.
func CheckWork[T crs.Scalar](a refine.System[T], columns int) Work {
	rows, cols := a.Dims()
	size, entries := float64(scalar.Size[T]()), a.Stored()
	w := Arithmetic[T](2*float64(a.NNZ())*float64(columns), perf.Traffic{Read: float64(entries)*(8+size) + float64(rows+cols)*float64(columns)*size})
	p := a.Matrix.Pattern()
	w.Detail = func() Detail { return Detail{Effort: ProductEffort[T]("residual", p, columns)} }
	return w
}

// ProductEffort is that of the named pass over a matrix with so many vectors. Threads take several of those each.
// A matrix that is in shares has no pattern, and its passes have no expected time but their bound.
func ProductEffort[T crs.Scalar](name string, p *crs.Pattern, columns int) Effort {
	if p == nil {
		return nil
	}
	const columnsPerThread, vectors = 8, 3 // x, and the sums that go with it
	rows, _ := p.Dims()
	entries := p.NNZ()
	size, flop := Counts[T]{}.scales()
	if columns > 1 {
		name = "block " + name
	}
	ways, passes := math.Ceil(float64(columns)/columnsPerThread), float64(columns)*max(1, flop/2)
	return Effort{
		{Routine: name + " calls", Units: 1, Ways: 1},
		{Routine: name + " rows", Units: passes * float64(rows), Ways: ways},
		{Routine: name + " entries", Units: passes * float64(entries), Ways: ways},
		{Routine: tally.Gathered, Units: vectors * ways * FarShare(p) * float64(entries), Size: vectors * 8 * size * float64(rows*columns), Ways: ways},
	}
}

// FarShare samples the share of a pattern's entries that lie far from their like in the row before, where no cache or
// prefetcher has them.
func FarShare(p *crs.Pattern) float64 {
	const samples, longest, reach = 64, 32, 1024
	start, columns := p.Arrays()
	far, all := 0, 0
	for i := 1; i+1 < len(start); i += len(start)/samples + 1 {
		before := columns[start[i-1]:start[i]]
		for _, j := range columns[start[i]:min(start[i+1], start[i]+longest)] {
			k, _ := slices.BinarySearch(before, j-reach)
			if all++; k == len(before) || before[k] > j+reach {
				far++
			}
		}
	}
	return float64(far) / float64(max(1, all))
}

// A counter is a factor whose lock is held.
type counter[T crs.Scalar] Factor[T]

func (c *counter[T]) Work(phase Phase, columns int) Work {
	if phase != Checking && phase != Solving {
		return c.engine.Work(phase, columns)
	}
	if phase == Checking {
		return c.checkWork(columns)
	}
	w := c.engine.Work(phase, columns)
	solve, p := w, c.pattern
	w.Detail = func() Detail {
		once := solve.Effort()
		return Detail{Effort: once, Step: slices.Concat(once, ProductEffort[T]("residual", p, columns).Times(2))}
	}
	return w
}

// checkWork adds to the residual the probe and the summary, if they have been asked for.
func (c *counter[T]) checkWork(columns int) Work {
	w, rows, entries := CheckWork(c.system, columns), float64(c.rows()), float64(c.system.Stored())
	residual, solve, probed, summarized := w, c.engine.Work(Solving, 1), c.nullRow.Load() != 0, c.known.Load() != nil
	w.Detail = func() Detail {
		e := residual.Effort()
		if probed {
			e = append(append(e, solve.Effort()...), tally.Count{Routine: "probed rows", Units: rows, Ways: 1})
		}
		if summarized {
			e = append(e, tally.Count{Routine: "summarized rows", Units: rows, Ways: 1},
				tally.Count{Routine: tally.Dependent, Units: rows / 2, Size: 16 * entries}) // the diagonal, in the order of the pivots
		}
		return Detail{Effort: e}
	}
	return w
}

// Work counts a phase as the factor stands now.
func (f *Factor[T]) Work(phase Phase, columns int) Work {
	f.share()
	defer f.mu.RUnlock()
	return (*counter[T])(f).Work(phase, columns)
}

func (c *counter[T]) rows() int {
	rows, _ := (*Factor[T])(c).dims()
	return rows
}
