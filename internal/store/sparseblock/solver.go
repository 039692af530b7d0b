package sparseblock

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// DefaultWidth is the number of right-hand sides to a panel: a cache line of doubles.
	DefaultWidth = 8
	// rowsPerChunk is the grain of copies, and the work between two looks at the context in a serial solve.
	rowsPerChunk = 8192
)

// A Solver solves with the triangular matrix U. It is safe for concurrent use.
type Solver[T scalar.Number] struct {
	*Layout
	// Values lie like Columns. The diagonal holds the reciprocals of U's.
	Values []T
	// Perm, unless it is nil, gives the row of X and B that belongs to each row of U.
	Perm []int32
	// One thread solves by rows, and ignores the blocks.
	Threads int

	schedules [Both + 1]struct {
		once sync.Once
		*schedule
	}
	workspaces sync.Pool
}

// Solve takes the columns of B through the sweeps, in panels of a given width. X and B may overlap.
func (s *Solver[T]) Solve(ctx context.Context, x, b crs.Dense[T], sweeps Sweeps, width int) error {
	n := s.Len()
	if err := vectors.CheckShapes(n, n, x, b); err != nil || n == 0 || b.Cols == 0 {
		return err
	}
	if vectors.Overlap(x, b) && (&x.Data[0] != &b.Data[0] || x.Stride != b.Stride) {
		b = vectors.Clone(b)
	}
	width = min(width, b.Cols)
	batch := min(b.Cols, width*Threads(s.Threads, len(s.Columns)*b.Cols))
	workspace, _ := s.workspaces.Get().(*[]T)
	if workspace == nil || len(*workspace) < n*batch {
		workspace = new(memory.Uninitialized[T](n * batch))
	}
	defer s.workspaces.Put(workspace)
	for lo := 0; lo < b.Cols; lo += batch {
		hi := min(b.Cols, lo+batch)
		panels := s.panels((*workspace)[:n*(hi-lo)], width)
		if !s.exchange(panels, vectors.Columns(b, lo, hi), true) {
			return vectors.CheckFinite(b)
		}
		if err := s.sweep(ctx, panels, sweeps); err != nil {
			return err
		}
		if !s.exchange(panels, vectors.Columns(x, lo, hi), false) {
			return factor.ErrOverflow
		}
	}
	return nil
}

// SolveInPlace takes one vector through the sweeps. It neither permutes nor checks it.
func (s *Solver[T]) SolveInPlace(ctx context.Context, x []T, sweeps Sweeps) error {
	return s.sweep(ctx, s.panels(x, 1), sweeps)
}

// panels cuts memory into panels, of which the last may be narrower.
func (s *Solver[T]) panels(memory []T, width int) (panels []panel[T]) {
	for len(memory) > 0 {
		size := min(len(memory), width*s.Len())
		panels, memory = append(panels, panel[T]{s.Pattern, s.Values, memory[:size], size / s.Len()}), memory[size:]
	}
	return panels
}

// exchange loads the panels from d, or stores them in it, and reports whether all that it moved is finite.
func (s *Solver[T]) exchange(panels []panel[T], d crs.Dense[T], load bool) bool {
	var spoilt atomic.Bool
	task.Chunks(Threads(s.Threads, d.Rows*d.Cols), d.Rows, rowsPerChunk, func(_, lo, hi int) {
		data := d.Data
		for _, p := range panels {
			if !exchangeRows(p.x, p.width, data, d.Stride, s.Perm, lo, hi, load) {
				spoilt.Store(true)
			}
			data = data[p.width:]
		}
	})
	return !spoilt.Load()
}

func exchangeRows[T scalar.Number](x []T, width int, data []T, stride int, perm []int32, lo, hi int, load bool) (finite bool) {
	for k := lo; k < hi; k++ {
		i := k
		if perm != nil {
			i = int(perm[k])
		}
		switch {
		case width == 1 && load:
			x[k] = data[i*stride]
		case width == 1:
			data[i*stride] = x[k]
		case load:
			copy(x[k*width:][:width], data[i*stride:])
		default:
			copy(data[i*stride:], x[k*width:][:width])
		}
	}
	for _, value := range x[lo*width : hi*width] {
		if value*0 != 0 {
			return false
		}
	}
	return true
}

// sweep solves in place. The forward sweep runs on conjugates, as U' x = b is transpose(U) conj(x) = conj(b).
func (s *Solver[T]) sweep(ctx context.Context, panels []panel[T], sweeps Sweeps) error {
	columns := 0
	for _, p := range panels {
		if columns += p.width; sweeps&Forward != 0 {
			scalar.Conjugate(p.x)
		}
	}
	var err error
	if threads := Threads(s.Threads, len(s.Columns)*columns); threads > 1 {
		err = s.sweepByBlocks(ctx, panels, sweeps, threads)
	} else {
		for i := range panels {
			panels[i].sweepByRows(ctx, sweeps)
		}
		err = ctx.Err()
	}
	if sweeps == Forward {
		for _, p := range panels {
			scalar.Conjugate(p.x)
		}
	}
	return err
}

func (p *panel[T]) sweepByRows(ctx context.Context, sweeps Sweeps) {
	n := int32(p.Len())
	for lo := int32(0); sweeps&Forward != 0 && lo < n && ctx.Err() == nil; lo += rowsPerChunk {
		p.forward(lo, min(n, lo+rowsPerChunk), nil)
	}
	if sweeps == Both {
		scalar.Conjugate(p.x)
	}
	for hi := n; sweeps&Backward != 0 && hi > 0 && ctx.Err() == nil; hi -= rowsPerChunk {
		p.backward(max(0, hi-rowsPerChunk), hi)
	}
}

func (s *Solver[T]) sweepByBlocks(ctx context.Context, panels []panel[T], sweeps Sweeps, threads int) error {
	plan := s.schedule(sweeps, len(panels))
	return plan.graph.Run(ctx, threads, task.BodyFunc(func(_ int, t int32) {
		step := plan.steps[t]
		p, lo, hi := &panels[step.panel], s.Cuts[step.row], s.Cuts[step.row+1]
		switch {
		case step.sweep == Backward:
			if sweeps == Both {
				scalar.Conjugate(p.x[int(lo)*p.width : int(hi)*p.width])
			}
			p.backward(lo, hi)
		case step.block == 0:
			p.forward(lo, hi, s.Inner)
		default:
			p.subtract(s.Rows[step.row][step.block].Segments)
		}
	}))
}

// schedule keeps the graphs for one panel, which an iteration runs again and again.
func (s *Solver[T]) schedule(sweeps Sweeps, panels int) *schedule {
	if panels > 1 {
		return newSchedule(s.Layout, sweeps, panels, s.Threads)
	}
	kept := &s.schedules[sweeps]
	kept.once.Do(func() { kept.schedule = newSchedule(s.Layout, sweeps, 1, s.Threads) })
	return kept.schedule
}
