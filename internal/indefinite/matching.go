package indefinite

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
)

// A matching finds the transversal of the largest product, by shortest augmenting paths. Its dual variables scale the
// matrix so that no entry is much over 1 and those of the transversal are about 1 (Duff and Pralet, 2005).
// Unlike an equilibration, that keeps a few dense rows from making all other diagonal entries look small.
//
// The cost of an entry is minus its binary exponent. Always cost(i, j) >= rowDual[i] + columnDual[j], with equality
// on the matching, except in columns that no path can use.
type matching struct {
	start   []int
	columns []int32
	costs   []int16

	rowDual, columnDual []int32
	rowOf, columnOf     []int32 // -1 while unmatched

	distance []int32 // of each column from the current row
	via      []int32 // the row before it on the shortest path
	reached  []int32
	queue    nearestFirst
	work     int
}

const (
	unreached = math.MaxInt32
	// useless is the distance of a column from which no unmatched one can be reached.
	useless = -1
	// matchingWork visits of each entry end the search. The duals so far are still a scaling.
	matchingWork = 100
	// The memory of a search, for each stored entry and for each row.
	matchingEntryBytes, matchingRowBytes = 12, 48
)

// match returns the exponents by which to change the scaling of an equilibrated matrix.
func (s *scaling[T]) match(goesOn func() bool) []int32 {
	m, n := s.newMatching(), len(s.scale)
	rows := make([]int32, n)
	for i := range rows {
		if rows[i] = int32(i); m.start[i] < m.start[i+1] {
			m.rowDual[i] = int32(slices.Min(m.costs[m.start[i]:m.start[i+1]]))
		}
	}
	// A path scans only rows that are matched, so the long ones go last.
	slices.SortStableFunc(rows, func(i, j int32) int { return cmp.Compare(m.start[i+1]-m.start[i], m.start[j+1]-m.start[j]) })
	for _, i := range rows {
		if m.work > matchingWork*len(m.columns) || !goesOn() {
			break
		}
		m.augment(i)
	}
	for i := range rows {
		rows[i] = (m.rowDual[i] + m.columnDual[i]) >> 1
	}
	return rows
}

func (s *scaling[T]) newMatching() *matching {
	n := len(s.scale)
	m := &matching{start: make([]int, n+2), rowDual: make([]int32, n), columnDual: make([]int32, n), via: make([]int32, n),
		rowOf: slices.Repeat([]int32{-1}, n), columnOf: slices.Repeat([]int32{-1}, n), distance: slices.Repeat([]int32{unreached}, n)}
	eachEntry := func(visit func(i, j int, size float64)) {
		for i := range n {
			for p, hi := s.span(i); p < hi; p++ {
				if j, size := s.columns[p], s.number.largest(s.values[p:p+1]); size > 0 {
					if visit(i, j, size); s.triangle != 0 && i != j {
						visit(j, i, size)
					}
				}
			}
		}
	}
	eachEntry(func(i, _ int, _ float64) { m.start[i+2]++ })
	for i := range n {
		m.start[i+2] += m.start[i+1]
	}
	m.columns, m.costs = make([]int32, m.start[n+1]), make([]int16, m.start[n+1])
	eachEntry(func(i, j int, size float64) {
		m.columns[m.start[i+1]], m.costs[m.start[i+1]] = int32(j), int16(-math.Ilogb(size))
		m.start[i+1]++
	})
	return m
}

// augment matches one more row, if it can be, along the path of the least reduced cost.
func (m *matching) augment(root int32) {
	m.reached, m.queue = m.reached[:0], m.queue[:0]
	end, length := int32(-1), int32(unreached)
	for i, distance := root, int32(0); distance < length; {
		m.work += m.start[i+1] - m.start[i]
		for p := m.start[i]; p < m.start[i+1]; p++ {
			j := m.columns[p]
			d := distance + int32(m.costs[p]) - m.rowDual[i] - m.columnDual[j]
			if m.distance[j] == useless || d >= min(length, m.distance[j]) {
				continue
			}
			if m.distance[j] == unreached {
				m.reached = append(m.reached, j)
			}
			if m.distance[j], m.via[j] = d, i; m.rowOf[j] < 0 {
				end, length = j, d
			} else {
				heap.Push(&m.queue, candidate{d, j})
			}
		}
		i, distance = m.nearest()
	}
	if end < 0 {
		for _, j := range m.reached {
			m.distance[j] = useless
		}
		return
	}
	m.rowDual[root] += length
	for _, j := range m.reached {
		if slack := length - m.distance[j]; slack > 0 {
			m.columnDual[j] -= slack
			m.rowDual[m.rowOf[j]] += slack
		}
		m.distance[j] = unreached
	}
	for j := end; j >= 0; {
		i := m.via[j]
		m.rowOf[j], m.columnOf[i], j = i, j, m.columnOf[i]
	}
}

// nearest returns the row of the nearest column that has not been scanned, and its distance.
func (m *matching) nearest() (row, distance int32) {
	for len(m.queue) > 0 {
		if c := heap.Pop(&m.queue).(candidate); c.distance == m.distance[c.column] {
			return m.rowOf[c.column], c.distance
		}
	}
	return -1, unreached
}

type candidate struct{ distance, column int32 }

// nearestFirst is a [heap.Interface].
type nearestFirst []candidate

func (q nearestFirst) Len() int           { return len(q) }
func (q nearestFirst) Less(i, j int) bool { return q[i].distance < q[j].distance }
func (q nearestFirst) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *nearestFirst) Push(c any)        { *q = append(*q, c.(candidate)) }

func (q *nearestFirst) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
