package crs

import "github.com/tacho-solver/tacho/internal/sys/task"

const (
	// workPerThread is the number of entries that repays waking a core.
	workPerThread = 1 << 15
	// tasksPerThread evens out rows of unequal cost.
	tasksPerThread = 8
	// maxColumnRanges limits a loop that is cut by columns, since each range looks at every row.
	maxColumnRanges = 16
)

// A job does the part [lo, hi) of a loop, to the same bits however the loop is cut.
// It is a struct since a closure would be allocated on one thread too.
type job interface{ run(worker, lo, hi int) }

type jobFunc func(worker, lo, hi int)

func (f jobFunc) run(worker, lo, hi int) { f(worker, lo, hi) }

// threadsFor returns the threads that a loop over so many entries can use.
func threadsFor(threads, work int) int {
	if work < 2*workPerThread {
		return 1
	}
	return min(task.Threads(threads), work/workPerThread)
}

// spread runs j over [0, n), on the threads that [threadsFor] gave.
func spread[J job](threads, n int, j J) { spreadTasks(threads, threads*tasksPerThread, n, j) }

// spreadColumns is [spread] for a job that walks all the rows for its range of columns.
func spreadColumns[J job](threads, n int, j J) {
	spreadTasks(threads, min(threads, maxColumnRanges), n, j)
}

func spreadTasks[J job](threads, tasks, n int, j J) {
	if threads == 1 {
		j.run(0, 0, n)
		return
	}
	shared := j // only this copy goes to the heap
	task.Chunks(threads, n, max(1, (n+tasks-1)/tasks), shared.run)
}

// between returns the range of the entries of row i whose columns lie in [lo, hi).
func (p *Pattern) between(i, lo, hi int) (first, end int) {
	first, end = p.rowStart[i], p.rowStart[i+1]
	if hi-lo == p.cols {
		return first, end
	}
	if first == end || p.columns[first] >= hi || p.columns[end-1] < lo {
		return first, first
	}
	for p.columns[first] < lo {
		first++
	}
	for end > first && p.columns[end-1] >= hi {
		end--
	}
	return first, end
}
