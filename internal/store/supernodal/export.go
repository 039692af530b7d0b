package supernodal

import (
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// These read a store entry by entry. Their argument later is [symbolic.Tree.Columns].

// Find returns the stored entry of the pivots i <= j, or nil.
func (s *Store[T]) Find(i, j int32, later []int32) *T {
	next, _ := slices.BinarySearch(s.First, i+1)
	panels := s.PanelsOf(int32(next - 1))
	after, _ := slices.BinarySearchFunc(panels, i+1, func(p Panel, pivot int32) int { return int(p.First - pivot) })
	p := &panels[after-1]
	if j < s.First[next] {
		return s.At(p, int(i-p.First), int(j-p.First))
	}
	place, found := slices.BinarySearch(later[s.RelStart[next-1]:s.RelStart[next]], j)
	if !found {
		return nil
	}
	return s.At(p, int(i-p.First), int(s.First[next]-p.First)+place)
}

// eachRow visits the rows of the stored triangle in order, with their columns as pivots. The slices are reused.
func (s *Store[T]) eachRow(later []int32, visit func(columns []int32, values []T)) {
	var front []int32
	var values []T
	for node := range int32(s.Len()) {
		front = front[:0]
		for j := s.First[node]; j < s.First[node+1]; j++ {
			front = append(front, j)
		}
		front = append(front, later[s.RelStart[node]:s.RelStart[node+1]]...)
		for _, p := range s.PanelsOf(node) {
			for i := range int(p.K) {
				values = s.appendRow(values[:0], &p, i)
				visit(front[len(front)-len(values):], values)
			}
		}
	}
}

// appendRow appends row i of a panel from its diagonal on, strip by strip.
func (s *Store[T]) appendRow(row []T, p *Panel, i int) []T {
	for j, k := i, int(p.K); j < k+int(p.M); {
		end := min(k, j|(s.Lanes-1)+1)
		if j >= k {
			end = min(k+int(p.M), j+s.Lanes)
		}
		row, j = append(row, unsafe.Slice(s.At(p, i, j), end-j)...), end
	}
	return row
}

// Rows returns the stored upper triangle as compressed rows, in the order of elimination.
func (s *Store[T]) Rows(later []int32) (start, columns []int, values []T) {
	start = make([]int, 1, len(s.Perm)+1)
	columns, values = make([]int, 0, s.Entries()), make([]T, 0, s.Entries())
	s.eachRow(later, func(pivots []int32, row []T) {
		for _, j := range pivots {
			columns = append(columns, int(j))
		}
		start, values = append(start, len(columns)), append(values, row...)
	})
	return start, columns, values
}

// LowerRows takes the store for a Hermitian matrix, and returns its lower triangle in the numbering of A.
// The entries are sorted into columns, and from there into rows.
func (s *Store[T]) LowerRows(later []int32) (start, columns []int, values []T) {
	n := len(s.Perm)
	start, columnStart := make([]int, n+2), make([]int, n+2)
	s.eachRow(later, func(pivots []int32, _ []T) {
		for _, pivot := range pivots {
			i, j := s.Perm[pivots[0]], s.Perm[pivot]
			start[max(i, j)+2]++
			columnStart[min(i, j)+2]++
		}
	})
	for i := range n {
		start[i+2] += start[i+1]
		columnStart[i+2] += columnStart[i+1]
	}
	rows, byColumns, conjugates := make([]int32, start[n+1]), make([]T, start[n+1]), scalar.IsComplex[T]()
	s.eachRow(later, func(pivots []int32, row []T) {
		for k, x := range row {
			i, j := s.Perm[pivots[0]], s.Perm[pivots[k]]
			if conjugates && i < j {
				x = scalar.Conj(x)
			}
			next := &columnStart[min(i, j)+1]
			rows[*next], byColumns[*next] = max(i, j), x
			*next++
		}
	})
	columns, values = make([]int, len(rows)), make([]T, len(rows))
	for j := range n {
		for k := columnStart[j]; k < columnStart[j+1]; k++ {
			next := &start[rows[k]+1]
			columns[*next], values[*next] = j, byColumns[k]
			*next++
		}
	}
	return start[:n+1], columns, values
}
