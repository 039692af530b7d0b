package definite

import (
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Pivoter takes the place of Cholesky's elimination, for a method that chooses its pivots. The factorizer still sums
// the pivots' rows and takes their products to the later rows, whose structure no pivoting changes. Rows that find no
// pivot are the pivoter's own affair: a panel is eliminated after all that lies below its supernode, and after the
// panels before it. A result of false ends the factorization.
type Pivoter[T scalar.Number] interface {
	// Entries returns those of the pivots [lo, hi), as they are to be summed, and the values that they name. Both are
	// valid until the worker's next call.
	Entries(worker int, lo, hi int32) ([]symbolic.Entry, []T)
	// Front eliminates the summed rows of a supernode in a batch, whose later columns start at a whole strip, and sets
	// the upper triangle of its update.
	Front(worker int, s int32, rows, update panel.View[T]) bool
	// Panel eliminates the summed rows that the store has in a panel of the top. It may overwrite them.
	Panel(worker int, s int32, p *supernodal.Panel) bool
	// Term returns the i-th term of the update that a panel of the top makes, for the rows [lo, hi) of its later ones,
	// or false past the last. It is valid until the worker's next call.
	Term(worker int, p *supernodal.Panel, i, lo, hi int) (Term[T], bool)
}

// A Term is the product Left' Right of two blocks in strips, by a panel's later columns. Left lacks the first Skipped.
type Term[T scalar.Number] struct {
	Left, Right    panel.View[T]
	Depth, Skipped int
}

// SetPivoter is for a factorizer whose plan came from [NewPivotingPlan], before it runs.
func (f *Factorizer[T]) SetPivoter(p Pivoter[T]) { f.pivoter = p }

// SetTwin has another factorizer of the same plan sum the other triangle of each front, transposed. Its pivoter gets each
// Front first, and no Panel: this one's eliminates both triangles.
func (f *Factorizer[T]) SetTwin(twin *Factorizer[T]) { f.twin = twin }

func (w *worker[T]) entries(lo, hi int32) ([]symbolic.Entry, []T) {
	if w.run.pivoter != nil {
		return w.run.pivoter.Entries(w.id, lo, hi)
	}
	return w.run.entries.Between(lo, hi), w.run.values
}

// stopUnless has all further steps skipped.
func (f *Factorizer[T]) stopUnless(ok bool) bool {
	if !ok {
		f.failed.Store(-1)
	}
	return ok
}

// NewPivotingPlan is [NewPlan] for a [Pivoter].
func NewPivotingPlan(l *supernodal.Layout, threads int) *Plan {
	p := newPlanner(l, threads, true)
	p.below = map[int32][]int32{}
	return p.addUnits()
}

// noteChild records the task that completes a child of a supernode of the top, if a pivoter needs that.
func (p *planner) noteChild(s, complete int32) {
	if p.below == nil {
		return
	}
	if tasks := p.below[p.Parent[s]]; len(tasks) == 0 || tasks[len(tasks)-1] != complete {
		p.below[p.Parent[s]] = append(tasks, complete)
	}
}

// addPivoting adds the tasks that update a panel's tiles, and returns the one that then eliminates it whole.
func (p *planner) addPivoting(target int32, sources []contribution) int32 {
	panel := &p.top.panels[target]
	s, before := panel.supernode, append(p.below[panel.supernode], p.addUpdates(target, sources, p.taskCycles/16)...)
	delete(p.below, s)
	k, columns := float64(panel.K), float64(panel.K+panel.M)
	complete := p.add(step{kind: stepPivot, target: target}, k*columns*(k/flopsPerCycle+2*cyclesPerEntry), before...)
	if panel.First+panel.K == p.First[s+1] {
		p.noteChild(s, complete)
	}
	return complete
}

// UsefulThreads returns as many of the given threads as the work can use.
func UsefulThreads(l *supernodal.Layout, threads int) int { return newSizedPlan(l, threads).Threads }
