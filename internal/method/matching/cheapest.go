package matching

// The matching of the least cost, by shortest augmenting paths (Duff and Koster, 2001).

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/tally"
)

// An Assignment is a matching with its dual variables: cost(i, j) >= RowDual[i] + ColumnDual[j], with equality on the
// matching, except in columns that no path can use. If the cost of an entry is minus its binary exponent, then 2 to the
// duals scales the matrix so that no entry is much over 1, and those of the matching are about 1.
type Assignment struct {
	Matching
	RowDual, ColumnDual []int32
}

type pathSearch struct {
	*Graph
	Assignment
	columns []column
	reached []int32
	queue   nearestFirst
	work    int
	slack   int32
}

// A column holds all that a search reads of it, in one cache line.
type column struct {
	dual, row int32
	distance  int32 // from the current row
	via       int32 // the row before it on the shortest path
}

const (
	unreached = math.MaxInt32
	// useless is the distance of a column from which no unmatched one can be reached.
	useless = math.MinInt32
)

// Cheapest returns the perfect matching of the least cost, if there is one and so many visits of each entry find it.
// Otherwise the matching is smaller, and its duals are still a scaling. With a slack, each of its entries may cost that
// much over its duals, which shortens the searches. The only error is the context's.
func Cheapest(ctx context.Context, g *Graph, visits int, slack int32) (Assignment, error) {
	m := pathSearch{Graph: g, slack: slack, Assignment: Assignment{empty(g), make([]int32, g.rows()), make([]int32, g.Columns)},
		columns: memory.Raw[column](g.Columns)}
	for j := range m.columns {
		m.columns[j] = column{row: Unmatched, distance: unreached}
	}
	m.start()
	// A path scans only rows that are matched, so the long ones go last.
	rows := make([]int32, 0, g.rows()-m.Size)
	for i, j := range m.ColumnOf {
		if j < 0 {
			rows = append(rows, int32(i))
		}
	}
	class := make([]int32, len(rows))
	for k, i := range rows {
		class[k] = int32(bits.Len(uint(g.Start[i+1] - g.Start[i])))
	}
	_, order := graph.GroupInto(nil, nil, class, bits.UintSize)
	for k, place := range order {
		if m.work > visits*len(g.Adj) || k%256 == 0 && ctx.Err() != nil {
			break
		}
		m.augment(rows[place])
	}
	for j, c := range m.columns {
		m.RowOf[j], m.ColumnDual[j] = c.row, c.dual
	}
	tally.Add(ctx, "matched entries", len(g.Adj)+4*g.rows(), 1)
	tally.Add(ctx, "augmenting visits", m.work, 1)
	return m.Assignment, ctx.Err()
}

// start matches each row that it can to a cheapest column: first its own, so that few rows of a symmetric matrix move.
func (m *pathSearch) start() {
	for pass := range 2 {
		for i := range int32(m.rows()) {
			lo, hi := m.Start[i], m.Start[i+1]
			if pass == 0 && lo < hi {
				m.RowDual[i] = int32(slices.Min(m.Costs[lo:hi]))
			}
			for p := lo; p < hi && m.ColumnOf[i] < 0; p++ {
				if j := m.Adj[p]; int32(m.Costs[p]) <= m.RowDual[i]+m.slack && (pass == 1 || j == i) && m.columns[j].row < 0 {
					m.columns[j].row, m.ColumnOf[i] = i, j
					m.Size++
				}
			}
		}
	}
}

// augment matches one more row, if it can be, along the path of the least reduced cost.
func (m *pathSearch) augment(root int32) {
	m.reached, m.queue = m.reached[:0], m.queue[:0]
	end, length := int32(-1), int32(unreached)
	i, distance := root, int32(0)
	for distance < length-m.slack {
		m.work += m.Start[i+1] - m.Start[i]
		costs, base := m.Costs[m.Start[i]:], distance-m.RowDual[i]
		for p, j := range m.Adj[m.Start[i]:m.Start[i+1]] {
			c := &m.columns[j]
			d := base + int32(costs[p]) - c.dual
			if d >= min(length, c.distance) { // as it is for a useless column
				continue
			}
			if c.distance == unreached {
				m.reached = append(m.reached, j)
			}
			if c.distance, c.via = d, i; c.row < 0 {
				end, length = j, d
			} else {
				m.queue.push(candidate{d, j})
			}
		}
		i, distance = m.nearest()
	}
	if end < 0 {
		for _, j := range m.reached {
			m.columns[j].distance = useless
		}
		return
	}
	length = min(length, distance)
	m.RowDual[root] += length
	m.Size++
	for _, j := range m.reached {
		c := &m.columns[j]
		if lead := length - c.distance; lead > 0 {
			c.dual -= lead
			m.RowDual[c.row] += lead
		}
		c.distance = unreached
	}
	for j := end; j >= 0; {
		i := m.columns[j].via
		m.columns[j].row, m.ColumnOf[i], j = i, j, m.ColumnOf[i]
	}
}

// nearest returns the row of the nearest column that has not been scanned, and its distance.
func (m *pathSearch) nearest() (row, distance int32) {
	for len(m.queue) > 0 {
		if c := m.queue.pop(); c.distance == m.columns[c.column].distance {
			return m.columns[c.column].row, c.distance
		}
	}
	return -1, unreached
}

type candidate struct{ distance, column int32 }

// nearestFirst is a binary heap. Package container/heap would allocate each candidate.
type nearestFirst []candidate

func (q *nearestFirst) push(c candidate) {
	*q = append(*q, c)
	h, i := *q, len(*q)-1
	for ; i > 0 && h[(i-1)/2].distance > c.distance; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = c
}

func (q *nearestFirst) pop() candidate {
	h := *q
	top, last, i := h[0], h[len(h)-1], 0
	for child := 1; child < len(h)-1; child = 2*i + 1 {
		if h[child+1].distance < h[child].distance {
			child++
		}
		if h[child].distance >= last.distance {
			break
		}
		h[i], i = h[child], child
	}
	h[i], *q = last, h[:len(h)-1]
	return top
}
