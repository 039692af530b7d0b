package indefinite

import (
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// sizes are the elements that a factorization takes if it delays nothing.
type sizes struct {
	units         []int // of the factor
	shared, local int   // of the fronts, at their peak in the serial order
	threads       int   // as many as the work can use
	cycles        float64
}

func estimate(t *symbolic.Tree, lanes, threads int) sizes {
	layout, size := supernodal.NewLayout(t, lanes), sizes{units: make([]int, len(t.Units))}
	trapezoid := func(rows, columns int) int {
		return rows*(columns+3*lanes) - max(0, rows-bandRows)*rows/2 + 2*kernel.MaxLanes*(1+rows/bandRows)
	}
	update := func(s int32) int {
		_, m := t.Size(s)
		return trapezoid(m, m)
	}
	var shared, local int
	for u, unit := range t.Units {
		for s := unit.Lo; s < unit.Hi; s++ {
			for i := range layout.PanelsOf(s) {
				size.units[u] += layout.PanelSize(&layout.PanelsOf(s)[i])
			}
			k, m := t.Size(s)
			size.cycles += symbolic.FrontCycles(k, m)
			live, peak := &local, &size.local
			if unit.Top {
				live, peak = &shared, &size.shared
			}
			if t.Inside(s, unit) {
				local += update(s)
			} else {
				shared += update(s)
			}
			*peak = max(*peak, *live+trapezoid(k, k+m)+min(k, symbolic.MaxPanel)*(k+m+3*lanes))
			size.shared = max(size.shared, shared)
			for _, c := range t.Children(s) {
				*live -= update(c)
			}
		}
		size.units[u] = wholeVectors(size.units[u]) + kernel.MaxLanes
	}
	size.threads = min(threads, 1+int(size.cycles/cyclesPerThread))
	// Gaps between the fronts take some more, and so do fronts that run side by side.
	size.shared += size.shared / 8 * min(size.threads, 4)
	size.local += size.local / 4
	return size
}

func (s sizes) bytes(t *symbolic.Tree, entries, elementSize int) int64 {
	const bytesPerRow, bytesPerSupernode = 40, 200 // of the scaling, of the records of the pivots, and of the tree that is made of them
	n := len(t.Perm)
	elements := s.shared + s.threads*(s.local+min(n, symbolic.MaxPanel)*(leftStride+bandRows)) + 5*n + entries
	for _, size := range s.units {
		elements += size
	}
	return int64(elements)*int64(elementSize) + int64(n)*bytesPerRow + int64(t.Len())*bytesPerSupernode + 4*int64(t.RelStart[t.Len()])
}
