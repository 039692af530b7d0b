package incomplete

// The level-k pattern. Entry (i, j), i < j, has level l exactly when the shortest path from i to j through vertices
// under i has l + 1 edges: the sum rule splits such a path at its largest inner vertex. So each row is a
// breadth-first search of its own, and no levels are stored.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Complete is the level that keeps all fill.
const Complete = -1

const (
	// bytesPerEntry is what an analysis takes for an entry of U: its column, twice while it is gathered, and its link.
	bytesPerEntry = 16
	// searchesPerTask is small, as the rows of the top separators cost far more than the rest.
	searchesPerTask = 256
	// stepsPerPoll is the work between two looks at the context and the memory limit.
	stepsPerPoll = 1 << 14
)

// Levels returns the pattern of the factor at a level, or a [*crs.LimitError] as soon as it is known to need
// more than maxBytes.
func (m *Permuted) Levels(ctx context.Context, e *symbolic.Elimination, level, threads int, maxBytes int64) (*sparseblock.Pattern, error) {
	n := m.len()
	if level == Complete || level > 0 && level >= n {
		if e.NNZ > maxBytes/bytesPerEntry {
			return nil, &crs.LimitError{What: "the complete pattern", Needed: bytesPerEntry * e.NNZ, Available: maxBytes}
		}
		return m.complete(ctx, e)
	}
	threads = sparseblock.Threads(threads, len(m.columns)*min(level+1, 8))
	p := &sparseblock.Pattern{Start: make([]int, n+1)}
	searches, parts := make([]*search, threads), make([][]int32, (n+searchesPerTask-1)/searchesPerTask)
	var entries, rows atomic.Int64
	stopped := func() bool { return entries.Load() > maxBytes/bytesPerEntry || ctx.Err() != nil }
	task.Chunks(threads, n, searchesPerTask, func(worker, lo, hi int) {
		if searches[worker] == nil {
			searches[worker] = &search{Permuted: m, seenBy: make([]int32, n)}
		}
		s := searches[worker]
		s.found = s.found[:0]
		for i := lo; i < hi; {
			if stopped() {
				return
			}
			first, before := i, len(s.found)
			for s.steps = 0; i < hi && s.steps < stepsPerPoll; i++ {
				p.Start[i+1] = s.appendRow(int32(i), level, int(e.Counts[i]))
			}
			entries.Add(int64(len(s.found) - before))
			rows.Add(int64(i - first))
		}
		parts[lo/searchesPerTask] = slices.Clone(s.found)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if stopped() {
		estimate := min(math.Ceil(float64(entries.Load())/float64(rows.Load())*float64(n)), float64(e.NNZ))
		return nil, &crs.LimitError{What: fmt.Sprintf("the level-%d pattern, to judge by its first rows,", level),
			Needed: bytesPerEntry * int64(estimate), Available: maxBytes}
	}
	for i := range n {
		p.Start[i+1] += p.Start[i]
	}
	p.Columns = memory.Make[int32](p.Start[n])
	task.Chunks(threads, n, searchesPerTask, func(_, lo, _ int) { copy(p.Columns[p.Start[lo]:], parts[lo/searchesPerTask]) })
	return p, nil
}

// A search is one worker's state.
type search struct {
	*Permuted
	seenBy       []int32 // one more than the last row whose search reached each vertex
	queue, found []int32
	steps        int
	_            [64]byte // keeps other workers off this cache line
}

// appendRow appends row i to found, and returns its length. It stops early at the length of the complete row.
func (s *search) appendRow(i int32, level, complete int) int {
	first, seenBy := len(s.found), s.seenBy
	found, queue := append(s.found, i), append(s.queue[:0], i)
	seenBy[i] = i + 1
	for head, depth, depthEnd := 0, 0, 1; head < len(queue) && len(found)-first < complete; head++ {
		if head == depthEnd {
			depth, depthEnd = depth+1, len(queue)
		}
		neighbours := s.row(queue[head])
		s.steps += len(neighbours)
		if depth == level {
			neighbours = neighbours[sparseblock.Below(neighbours, i):]
		}
		for _, v := range neighbours {
			switch {
			case seenBy[v] == i+1:
			case v > i:
				found = append(found, v)
			default:
				queue = append(queue, v)
			}
			seenBy[v] = i + 1
		}
	}
	slices.Sort(found[first+1:])
	s.found, s.queue = found, queue
	return len(found) - first
}
