package matrixmarket

import (
	"sync/atomic"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const entriesPerTask = 1 << 16

// assemble turns the entries into a matrix, in their own storage if they came in order.
func (e *entries[T]) assemble() (*crs.Matrix[T], error) {
	h := e.header
	e.keys, e.values = e.keys[:e.length], e.values[:e.length]
	if err := checkMemory("the matrix", 8*float64(h.Rows)); err != nil {
		return nil, err
	}
	rowStart := allocate[int](h.Rows + 1)
	if e.ascending() {
		e.splitRows(rowStart)
	} else if err := e.sortRows(rowStart); err != nil {
		return nil, err
	}
	if err := e.config.ctx.Err(); err != nil {
		return nil, err
	}
	columns, values := e.keys, e.values
	if h.Symmetry != General && e.config.triangle == 0 {
		if err := checkMemory("the matrix with both triangles", 2*float64(len(values))*float64(8+scalar.Size[T]())+8*float64(h.Rows)); err != nil {
			return nil, err
		}
		half := rowStart
		span := func(i int) (lo, hi int) { return half[i], half[i+1] }
		rowStart, columns, values = rowsort.Mirror(h.Rows, span, columns, values, e.image)
	}
	return crs.New(h.Rows, h.Cols, rowStart, columns, values)
}

// ascending reports whether the entries are in order, with no position twice.
func (e *entries[T]) ascending() bool {
	var disordered atomic.Bool
	task.Chunks(e.config.threads, len(e.keys), entriesPerTask, func(_, lo, hi int) {
		if disordered.Load() {
			return
		}
		keys := e.keys[max(lo-1, 0):hi]
		for k := 1; k < len(keys); k++ {
			if keys[k-1]|1 >= keys[k] {
				disordered.Store(true)
				return
			}
		}
	})
	return !disordered.Load()
}

// splitRows finds the row starts of ascending keys, and leaves the columns in their place.
func (e *entries[T]) splitRows(rowStart []int) {
	n := len(e.keys)
	rowBefore := []int{-1}
	for lo := 0; lo < n; lo += entriesPerTask {
		rowBefore = append(rowBefore, rowOf(e.keys[min(n, lo+entriesPerTask)-1]))
	}
	task.Chunks(e.config.threads, n, entriesPerTask, func(_, lo, hi int) {
		row, keys := rowBefore[lo/entriesPerTask], e.keys[lo:hi]
		for k, key := range keys {
			for row < rowOf(key) {
				row++
				rowStart[row] = lo + k
			}
			keys[k] = colOf(key)
		}
	})
	for row := rowBefore[len(rowBefore)-1] + 1; row < len(rowStart); row++ {
		rowStart[row] = n
	}
}

// sortRows is the general case: a stable sort, then one sum for each position.
func (e *entries[T]) sortRows(rowStart []int) error {
	if err := e.groupByRow(rowStart); err != nil {
		return err
	}
	if err := e.config.ctx.Err(); err != nil {
		return err
	}
	tally.Add(e.config.ctx, "sorted entries", len(e.keys), 1)
	rowsort.Sort(e.config.threads, rowStart, e.keys, e.values)
	if i, j, found := e.firstPair(); found {
		if e.config.trusted == 0 {
			fault := invalid(0, "both (%d, %d) and (%d, %d) are stored, but a %s file holds each pair once",
				max(i, j)+1, min(i, j)+1, min(i, j)+1, max(i, j)+1, e.header.Symmetry)
			fault.BothTriangles = true
			return fault
		}
		e.keepTrusted(rowStart)
	}
	for k, key := range e.keys {
		e.keys[k] = colOf(key)
	}
	e.keys, e.values = rowsort.SumDuplicates(rowStart, e.keys, e.values)
	if e.header.Field == Pattern {
		for k := range e.values {
			e.values[k] = 1
		}
	}
	return nil
}

// groupByRow is a counting sort. It moves the values first, so that their old storage can take the keys.
func (e *entries[T]) groupByRow(rowStart []int) error {
	grouped, previous := true, 0
	for _, key := range e.keys {
		row := rowOf(key)
		rowStart[row+1]++
		grouped, previous = grouped && row >= previous, row
	}
	if grouped {
		for i := 1; i < len(rowStart); i++ {
			rowStart[i] += rowStart[i-1]
		}
		return nil
	}
	n, reuse := len(e.keys), scalar.Size[T]() == 8 && !scalar.IsComplex[T]()
	entryBytes := scalar.Size[T]()
	if !reuse {
		entryBytes += 8
	}
	if err := checkMemory("sorting the matrix", float64(n)*float64(entryBytes)); err != nil {
		return err
	}
	tally.Add(e.config.ctx, tally.Touched, n*entryBytes, 1)
	next, values := rowsort.Cursors(rowStart), allocate[T](n)
	for k, key := range e.keys {
		values[next[rowOf(key)]] = e.values[k]
		next[rowOf(key)]++
	}
	var keys []int
	if reuse {
		keys = unsafe.Slice((*int)(unsafe.Pointer(&e.values[0])), n)
	} else {
		keys = allocate[int](n)
	}
	// The cursors stand at the ends of their rows. Walking back takes each to its start, one place up in rowStart.
	for k := n - 1; k >= 0; k-- {
		key := e.keys[k]
		next[rowOf(key)]--
		keys[next[rowOf(key)]] = key
	}
	copy(rowStart, next)
	rowStart[len(next)] = n
	e.keys, e.values = keys, values
	return nil
}

// firstPair finds a position that the file stores on both sides of the diagonal.
func (e *entries[T]) firstPair() (i, j int, found bool) {
	for k := 1; k < len(e.keys); k++ {
		if e.keys[k-1]^e.keys[k] == 1 {
			return rowOf(e.keys[k]), colOf(e.keys[k]), true
		}
	}
	return 0, 0, false
}

// keepTrusted drops the entries that the file stores outside the trusted triangle.
func (e *entries[T]) keepTrusted(rowStart []int) {
	wantReflected := e.config.trusted != e.side
	kept, k := 0, 0
	for i := 1; i < len(rowStart); i++ {
		for ; k < rowStart[i]; k++ {
			if key := e.keys[k]; rowOf(key) == colOf(key) || (key&1 == 1) == wantReflected {
				e.keys[kept], e.values[kept] = key, e.values[k]
				kept++
			}
		}
		rowStart[i] = kept
	}
	e.keys, e.values = e.keys[:kept], e.values[:kept]
}
