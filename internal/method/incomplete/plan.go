package incomplete

// The factorization by blocks. With sums over the block rows P above I, and J > I:
//
//	HERK      U(I,I) = A(I,I) - sum U(P,I)' U(P,I)
//	GEMM      U(I,J) = A(I,J) - sum U(P,I)' U(P,J)
//	Cholesky  U(I,I) = chol(U(I,I))
//	TRSM      U(I,J) = inv(U(I,I)') U(I,J)
//
// Each keeps only the entries of the pattern. A task owns the entries that it writes and takes the whole sum, so
// there are no locks, and the updates of an entry have one order.

import (
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// An operation is what a task does.
type operation uint8

const (
	herk operation = iota
	gemm
	cholesky
	trsm
	// blockRow is all four on one block row, in one pass: for a leaf, which has no sums, or a separator far from the root.
	blockRow
	// join only stands for the end of a block row's tasks.
	join
)

const (
	// A separator is split into its operations if the subtree under it holds so many grains: then too few others
	// can run beside it. Elsewhere the split would only walk the links once for each block.
	splitGrains = 6
	// stripsPerGrain cuts the sums finer than the subtrees, for balance near the root.
	stripsPerGrain = 16
)

// A step is an operation on part of a block. [lo, hi) are rows of U, or off the diagonal the block's segments.
type step struct {
	operation
	row, block int32
	lo, hi     int32
}

type plan struct {
	graph task.Graph
	steps []step
}

// A planner adds the tasks of one block row after another.
type planner struct {
	*plan
	*Analysis
	strip int
}

func newPlan(a *Analysis, grain, threads int) *plan {
	p, l := planner{new(plan), a, max(1, grain/stripsPerGrain)}, a.layout
	above := make([][]int32, len(l.Rows)) // the last tasks of the block rows that have a block in each column
	subtree := make([]int, len(l.Rows))
	for b, blocks := range l.Rows {
		row, lo, hi := int32(b), l.Cuts[b], l.Cuts[b+1]
		if subtree[b] += l.RowEntries(b); len(blocks) > 1 {
			subtree[blocks[1].Column] += subtree[b]
		}
		var last int32
		if links := p.linksOfRows(lo, hi); len(above[b]) == 0 || links <= p.strip || subtree[b] < splitGrains*grain {
			last = p.add(step{blockRow, row, 0, lo, hi}, links+int(hi-lo), above[b]...)
		} else {
			last = p.addSeparator(row, p.add(step{operation: join}, 0, above[b]...))
		}
		for _, block := range blocks[1:] {
			above[block.Column] = append(above[block.Column], last)
		}
	}
	p.graph.Finish()
	p.graph.CriticalPathFirst(threads)
	return p.plan
}

func (p planner) add(s step, cost int, after ...int32) int32 {
	p.steps = append(p.steps, s)
	return p.graph.Add(float64(cost), after...)
}

func (a *Analysis) linksOfRows(lo, hi int32) int { return a.linkStart[hi] - a.linkStart[lo] }

// addSeparator adds the four operations on a block row, and returns the task that ends them.
func (p planner) addSeparator(row, ready int32) int32 {
	lo, hi, blocks := p.layout.Cuts[row], p.layout.Cuts[row+1], p.layout.Rows[row]
	sums := p.addStrips(step{herk, row, 0, lo, hi}, ready, func(i int32) int32 { return i })
	ends := []int32{p.add(step{cholesky, row, 0, lo, hi}, blocks[0].Entries, sums...)}
	for b := int32(1); int(b) < len(blocks); b++ {
		segments := blocks[b].Segments
		sums := p.addStrips(step{gemm, row, b, 0, int32(len(segments))}, ready, func(k int32) int32 { return segments[k].Row })
		ends = append(ends, p.add(step{trsm, row, b, 0, int32(len(segments))}, blocks[b].Entries, append(sums, ends[0])...))
	}
	return p.add(step{operation: join}, 0, ends...)
}

// addStrips cuts a sum, whose rows are independent, into tasks.
func (p planner) addStrips(s step, ready int32, rowOf func(int32) int32) (tasks []int32) {
	links := 0
	for k, end := s.lo, s.hi; k < end; k++ {
		if links += p.linksOfRows(rowOf(k), rowOf(k)+1); links >= p.strip || k+1 == end {
			s.hi = k + 1
			tasks = append(tasks, p.add(s, links, ready))
			s.lo, links = s.hi, 0
		}
	}
	return tasks
}

// Tasks returns the number of tasks in a factorization by blocks.
func (a *Analysis) Tasks() int { return a.plan.graph.Len() }

// workers returns how many of the threads a factorization can use.
func (a *Analysis) workers(threads int) int {
	const passesPerEntry = 4 // an entry takes at least as long as in so many passes of a solve
	return min(max(1, a.Tasks()), sparseblock.Threads(threads, passesPerEntry*len(a.layout.Columns)))
}
