package supernodal

// Solves with sparse right-hand sides, and for chosen rows of the solution. The forward sweep is zero but on the paths from
// the rows of B to their roots, and a row of X needs the backward sweep only on its own path. One thread follows short
// paths. A sweep whose paths are long is that of a whole solve.

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// An index is made by the first call that needs it.
type index struct {
	pivots  []int32 // of the rows
	entries int
}

func (s *Store[T]) indexed() *index {
	known := s.index.Load()
	if known == nil {
		known = &index{graph.Inverse(s.Perm), s.Entries()}
		s.index.Store(known)
	}
	return known
}

// PivotOf returns that of a row of A.
func (s *Store[T]) PivotOf(row int) int32 { return s.indexed().pivots[row] }

// A Visit counts what a sparse solve did in both sweeps, summed over the right-hand sides.
type Visit struct {
	// Fronts, their Rows and their Entries lay on paths, as did the Steps of a list. Swept entries were read by whole sweeps.
	Fronts, Rows, Entries, Steps, Swept float64
	// Whole is the entries that a whole solve reads, for one right-hand side.
	Whole float64
}

// Add adds what another solve did.
func (v *Visit) Add(w Visit) {
	v.Fronts, v.Rows, v.Entries, v.Steps, v.Swept = v.Fronts+w.Fronts, v.Rows+w.Rows, v.Entries+w.Entries, v.Steps+w.Steps, v.Swept+w.Swept
}

// Paths are short up to 1/longPaths of the factor, or the size that a whole solve leaves to one thread.
const longPaths = 4

// paths is the workspace of a sparse solve.
type paths[T scalar.Number] struct {
	up, down trail
	fronts   []T
	meets    bool // see meet.go
}

// A trail is the supernodes that one sweep visits.
type trail struct {
	nodes []int32 // ascending
	// from is, for each of those, 1 + the first place in its front that matters. It is zero for the others.
	from    []int32
	at      []int // the first row of its front
	ends    []end
	entries int
	short   bool
}

func newTrail(supernodes int) trail {
	return trail{from: make([]int32, supernodes), at: make([]int, supernodes)}
}

// An end is where the row k of a sparse block lies: in a front, and among the pivots.
type end struct {
	k           int
	node, pivot int32
}

// SolveSparse sets the rows of x from those of b, which are valid, and either disjoint or the same whole block.
// It reports whether x is finite.
func (s *Solver[T]) SolveSparse(ctx context.Context, x, b vectors.Sparse[T]) (v Visit, finite bool, err error) {
	run := s.take()
	defer s.put(run)
	if run.paths == nil {
		run.paths = &paths[T]{up: newTrail(s.Len()), down: newTrail(s.Len())}
	}
	run.sweeps, v.Whole = Both, 2*float64(s.indexed().entries)
	run.overflow.Store(false)
	width := s.blockColumns()
	for lo := 0; lo < b.Cols && x.Rows > 0 && err == nil; lo += width {
		hi := min(b.Cols, lo+width)
		err = run.solveSparse(ctx, x.Columns(lo, hi), b.Columns(lo, hi), &v)
	}
	return v, !run.overflow.Load(), err
}

func (r *solve[T]) solveSparse(ctx context.Context, x, b vectors.Sparse[T], v *Visit) error {
	p := r.paths
	defer p.forget()
	r.setColumns(b.Cols)
	r.climb(&p.up, r.Store, b.List, func(k int) bool { return !vectors.IsZero(b.Row(k)) })
	r.climb(&p.down, r.backwardSide().Store, x.List, func(int) bool { return true })
	p.meets = p.up.short && p.down.short && len(x.List) == 1 && r.columns == 1
	if r.placeFronts(v); p.meets {
		return r.meet(ctx, x, b)
	}
	if p.up.short {
		r.worker(0, false).forwardPaths(ctx, b)
	}
	if !p.up.short || !p.down.short {
		if err := r.sweepRest(ctx, x, b); err != nil {
			return err
		}
	}
	if p.down.short {
		r.worker(0, true).backwardPaths(ctx, x)
	}
	return ctx.Err()
}

// climb lists the paths from those rows of a list that count, unless they are long.
func (r *solve[T]) climb(t *trail, side *Store[T], rows []int, counts func(k int) bool) {
	most := max(entriesPerThread, side.indexed().entries/longPaths)
	for k := 0; k < len(rows) && t.entries <= most; k++ {
		if !counts(k) {
			continue
		}
		pivot := side.PivotOf(rows[k])
		s := side.SupernodeOf(pivot)
		t.ends = append(t.ends, end{k, s, pivot})
		for place := pivot - side.First[s]; ; place, s = slices.Min(side.InParent(s)), side.Parent[s] {
			if t.from[s] != 0 {
				t.from[s] = min(t.from[s], place+1)
				break
			}
			t.nodes, t.from[s], t.entries = append(t.nodes, s), place+1, t.entries+symbolic.FrontEntries(side.Size(s))
			if len(side.InParent(s)) == 0 {
				break
			}
		}
	}
	if t.short = rows != nil && t.entries <= most; t.short {
		slices.Sort(t.nodes)
	}
}

// placeFronts gives each supernode on a short path a front of zeros, which both sweeps share unless they meet.
// It counts the work.
func (r *solve[T]) placeFronts(v *Visit) {
	p, rows, columns := r.paths, 0, float64(r.columns)
	for _, t := range [...]*trail{&p.up, &p.down} {
		if !t.short {
			v.Swept += columns * v.Whole / 2
			continue
		}
		v.Fronts, v.Entries = v.Fronts+columns*float64(len(t.nodes)), v.Entries+columns*float64(t.entries)
		for _, s := range t.nodes {
			k, m := r.Size(s)
			if v.Rows += columns * float64(k+m); t == &p.down && p.up.short && p.up.from[s] != 0 && !p.meets {
				t.at[s] = p.up.at[s]
			} else {
				t.at[s], rows = rows, rows+r.frontRows(s)
			}
		}
	}
	if size := rows * r.stride; len(p.fronts) < size {
		p.fronts = memory.Zeros[T](2 * size)
	} else {
		clear(p.fronts[:size])
	}
}

func (p *paths[T]) forget() {
	for _, t := range [...]*trail{&p.up, &p.down} {
		for _, s := range t.nodes {
			t.from[s] = 0
		}
		t.nodes, t.ends, t.entries = t.nodes[:0], t.ends[:0], 0
	}
}

// pathFront returns the front of a supernode on a path, from a place on.
func (r *solve[T]) pathFront(t *trail, s, place int32) []T {
	return r.paths.fronts[(t.at[s]+int(place))*r.stride:]
}

// panelsFrom returns those of a supernode that do not end before its trail begins.
func (w *solveWorker[T]) panelsFrom(t *trail, s int32) []Panel {
	panels := w.store.PanelsOf(s)
	for len(panels) > 0 && panels[0].First+panels[0].K < w.tree.First[s]+t.from[s] {
		panels = panels[1:]
	}
	return panels
}

// endOf returns the row of a front that an end has, and its scale.
func (w *solveWorker[T]) endOf(t *trail, e end) (row []T, scale T) {
	if scale = 1; w.diagonal != nil {
		scale = w.diagonal.Scale[e.pivot]
	}
	return w.run.pathFront(t, e.node, e.pivot-w.tree.First[e.node])[:w.run.columns], scale
}

func (w *solveWorker[T]) forwardPaths(ctx context.Context, b vectors.Sparse[T]) {
	r, t := w.run, &w.run.paths.up
	for _, e := range t.ends {
		row, scale := w.endOf(t, e)
		for j, x := range b.Row(e.k) {
			if r.columns == 1 && w.Conjugate != 0 {
				x = scalar.Conj(x)
			}
			row[j] += scale * x
		}
	}
	w.ascend(ctx, t)
	for _, s := range t.nodes {
		front := r.pathFront(t, s, 0)
		if r.columns == 1 {
			w.conjugate(front[:w.tree.First[s+1]-w.tree.First[s]])
		}
		w.divide(front, s, s+1)
	}
}

// ascend solves with U' on a trail or, for one right-hand side, with the plain transpose.
func (w *solveWorker[T]) ascend(ctx context.Context, t *trail) {
	r := w.run
	for _, s := range t.nodes {
		if ctx.Err() != nil {
			return
		}
		front, panels := r.pathFront(t, s, 0), w.panelsFrom(t, s)
		for i := range panels {
			p := &panels[i]
			rows := w.ofPanel(front, s, p)
			w.forwardTriangle(p, rows)
			w.forwardRange(p, rows, 0, int(p.M))
		}
		if rel := w.tree.InParent(s); len(rel) > 0 {
			w.addToParent(r.pathFront(t, w.tree.Parent[s], 0), r.pathFront(t, s, w.tree.First[s+1]-w.tree.First[s]), rel)
		}
	}
}

func (w *solveWorker[T]) backwardPaths(ctx context.Context, x vectors.Sparse[T]) {
	r, t := w.run, &w.run.paths.down
	for _, s := range slices.Backward(t.nodes) {
		if ctx.Err() != nil {
			return
		}
		if rel := w.tree.InParent(s); len(rel) > 0 {
			w.takeFromParent(r.pathFront(t, s, w.tree.First[s+1]-w.tree.First[s]), r.pathFront(t, w.tree.Parent[s], 0), rel)
		}
		front, panels := r.pathFront(t, s, 0), w.panelsFrom(t, s)
		for i := range slices.Backward(panels) {
			p := &panels[i]
			rows := w.ofPanel(front, s, p)
			w.backwardRange(p, rows, 0, int(p.M))
			w.backwardTriangle(p, rows)
		}
	}
	for _, e := range t.ends {
		row, scale := w.endOf(t, e)
		for j, entry := range row {
			x.Row(e.k)[j] = scale * entry
		}
		w.checkRow(x.Row(e.k))
	}
}

// sweepRest does the sweeps whose paths are long, and joins them to the other.
func (r *solve[T]) sweepRest(ctx context.Context, x, b vectors.Sparse[T]) error {
	p, whole := r.paths, x.Whole(len(r.Perm))
	r.prepare(b.Cols)
	r.x = panel.View[T]{Data: whole.Data, Row: whole.Stride}
	defer func() { r.byPaths = 0 }()
	if r.b = r.x; p.up.short {
		r.byPaths = Forward
		r.clearBetween(whole)
		r.moveBetween(&p.up, kernel.Scatter)
	} else {
		all := b.Spread(whole, len(r.Perm))
		r.b = panel.View[T]{Data: all.Data, Row: all.Stride}
	}
	if p.down.short {
		r.byPaths = Backward
	}
	if err := r.sweepAll(ctx); err != nil {
		return err
	}
	if p.down.short {
		r.moveBetween(&p.down, kernel.Gather)
	} else {
		x.Pick(whole)
	}
	return nil
}

// clearBetween leaves what a forward sweep of zeros would.
func (r *solve[T]) clearBetween(x crs.Dense[T]) {
	if clear(r.shared); r.waitsBetween() {
		clear(r.between[:len(r.Perm)*r.stride])
	} else {
		vectors.Clear(x)
	}
}

// moveBetween moves the pivots' rows on a trail from or to where a whole solve has them between its sweeps.
func (r *solve[T]) moveBetween(t *trail, direction kernel.Direction) {
	w := r.worker(0, false)
	for _, s := range t.nodes {
		front, lo, hi := r.pathFront(t, s, 0), int(r.First[s])*r.stride, int(r.First[s+1])*r.stride
		switch {
		case !r.waitsBetween():
			w.moveRows(direction, front, r.x, s, 0)
		case direction == kernel.Gather:
			copy(front, r.between[lo:hi])
		default:
			copy(r.between[lo:hi], front)
		}
	}
}
