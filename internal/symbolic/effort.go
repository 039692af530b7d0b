package symbolic

import (
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// The visits, in the unit of a graph's size, that each item of an analysis takes.
const (
	visitsToJoin, visitsToNumber = 8, 6 // a column
	visitsToMap, visitsToPlace   = 4, 2 // an entry of A
	visitsPerFront, visitsPerRel = 100, 3
)

// OrderEffort returns the effort of the ordering.
func (a *Analysis) OrderEffort() task.Effort { return a.rest.order }

// Effort returns that of the analysis, after the ordering.
func (a *Analysis) Effort() (total task.Effort) {
	t, n := a.tree, len(a.tree.Perm)
	total.Then(task.Shared(visitsToJoin*n, n/columnsPerTask), task.Serial(visitsToNumber*n),
		task.Shared(visitsToMap*(len(a.entries.List)+2*n), min(graph.MaxParts, 1+a.pattern.NNZ()/entriesPerThread)))
	var fronts task.Effort
	below := make([]float64, t.Len()) // the span of the children
	for s, p := range t.Parent {
		_, m := t.Size(int32(s))
		own := float64(visitsPerFront + visitsPerRel*m + visitsToPlace*len(a.entries.Between(t.First[s], t.First[s+1])))
		if fronts.Beside(task.Effort{Work: own, Span: below[s] + own}); p >= 0 {
			below[p] = max(below[p], below[s]+own)
		}
	}
	total.Then(fronts)
	return total
}
