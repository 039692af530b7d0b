package crs

import (
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
)

// An Assembly maps a list of values to the entries that they are summed into, for [Matrix.SetAssembled].
// It is immutable, and safe to share. It takes 8 bytes for each value, of which there may be 2^32 - 1.
type Assembly struct {
	pattern *Pattern
	// The moves are sorted by row, so that threads share no entry, and within a row they keep the order given.
	moveStart []int
	moves     []move
}

// A move adds a value to an entry. Until the pattern is known, to is its column.
type move struct{ from, to uint32 }

// NewAssembly returns the assembly that puts value k at (i[k], j[k]), as [FromTriplets] does. The slices are not kept.
func NewAssembly(rows, cols int, i, j []int, threads int) (*Assembly, error) {
	if len(i) != len(j) {
		return nil, shapeErrorf("%d rows and %d columns were given", len(i), len(j))
	}
	s, err := newAssembly(rows, cols, len(i))
	if err != nil {
		return nil, err
	}
	for k, row := range i {
		if row < 0 || row >= rows || j[k] < 0 || j[k] >= cols {
			return nil, outsideError(row, j[k], rows, cols)
		}
		s.moveStart[row+1]++
	}
	next, moves := rowsort.Cursors(s.moveStart), s.moves
	for k, row := range i {
		moves[next[row]] = move{uint32(k), uint32(j[k])}
		next[row]++
	}
	return s.place(cols, threads)
}

// NewElementAssembly returns the assembly of an n x n matrix from square blocks. Each element lists the unknowns of its
// block, which may differ in number. The values are the blocks one after another, each by rows. The slices are not kept.
func NewElementAssembly(n int, elements [][]int, threads int) (*Assembly, error) {
	count := 0
	for _, unknowns := range elements {
		count += len(unknowns) * len(unknowns)
	}
	s, err := newAssembly(n, n, count)
	if err != nil {
		return nil, err
	}
	for e, unknowns := range elements {
		for _, i := range unknowns {
			if i < 0 || i >= n {
				return nil, shapeErrorf("element %d has unknown %d, outside 1 to %d", e+1, i+1, n)
			}
			s.moveStart[i+1] += len(unknowns)
		}
	}
	next, from := rowsort.Cursors(s.moveStart), 0
	for _, unknowns := range elements {
		for _, i := range unknowns {
			moves := s.moves[next[i]:][:len(unknowns)]
			for k, j := range unknowns {
				moves[k] = move{uint32(from + k), uint32(j)}
			}
			next[i], from = next[i]+len(unknowns), from+len(unknowns)
		}
	}
	return s.place(n, threads)
}

func newAssembly(rows, cols, count int) (*Assembly, error) {
	switch {
	case rows < 0 || cols < 0:
		return nil, shapeErrorf("the size %d x %d is negative", rows, cols)
	case int64(cols) > math.MaxUint32:
		return nil, &LimitError{What: "the assembly", Needed: int64(cols), Available: math.MaxUint32, Unit: "columns"}
	case int64(count) > math.MaxUint32:
		return nil, &LimitError{What: "the assembly", Needed: int64(count), Available: math.MaxUint32, Unit: "values"}
	}
	if err := fits("the assembly", 2*float64(rows)+float64(cols)+float64(count), 8); err != nil {
		return nil, err
	}
	return &Assembly{moveStart: make([]int, rows+1), moves: memory.Raw[move](count)}, nil
}

// place finds the pattern, and turns the column of each move into its entry.
func (s *Assembly) place(cols, threads int) (*Assembly, error) {
	rows := len(s.moveStart) - 1
	threads = threadsFor(threads, len(s.moves))
	rowStart, marks := make([]int, rows+1), make([][]uint32, threads)
	marksOf := func(worker int) []uint32 {
		if marks[worker] == nil {
			marks[worker] = make([]uint32, cols)
		}
		return marks[worker]
	}
	spread(threads, rows, jobFunc(func(worker, lo, hi int) {
		seen := marksOf(worker)
		for i := lo; i < hi; i++ {
			length, mark := 0, uint32(s.moveStart[i+1]) // no other row with a move has it, and it is not zero
			for _, m := range s.row(i) {
				if seen[m.to] != mark {
					length++
				}
				seen[m.to] = mark
			}
			rowStart[i+1] = length
		}
	}))
	p, err := patternOfLengths(cols, rowStart)
	if err != nil {
		return nil, err
	}
	spreadTasks(threads, threads, rows, jobFunc(func(worker, lo, hi int) {
		entry := marksOf(worker) // of each column, from 1; the rows above left lower ones
		clear(entry)
		for i := lo; i < hi; i++ {
			moves, row, n := s.row(i), p.row(i), 0
			for _, m := range moves {
				if int(entry[m.to]) <= rowStart[i] {
					row[n], entry[m.to] = int(m.to), math.MaxUint32
					n++
				}
			}
			slices.Sort(row)
			for k, j := range row {
				entry[j] = uint32(rowStart[i] + k + 1)
			}
			for k, m := range moves {
				moves[k].to = entry[m.to] - 1
			}
		}
	}))
	s.pattern = p
	return s, nil
}

func (s *Assembly) row(i int) []move { return s.moves[s.moveStart[i]:s.moveStart[i+1]] }

// Pattern returns the positions that the values reach.
func (s *Assembly) Pattern() *Pattern { return s.pattern }

// SetAssembled sets each entry of the receiver to the sum, in the order given, of the values that s puts there.
func (a *Matrix[T]) SetAssembled(s *Assembly, values []T, threads int) error {
	if s == nil || s.pattern == nil {
		return shapeErrorf("the assembly is nil or empty")
	}
	if len(values) != len(s.moves) {
		return shapeErrorf("%d values were given to an assembly of %d", len(values), len(s.moves))
	}
	if err := a.adopt(s.pattern); err != nil {
		return err
	}
	spread(threadsFor(threads, len(values)), s.pattern.rows, assemblyJob[T]{s, a.values, apart(a.values, values)})
	return nil
}

type assemblyJob[T Scalar] struct {
	*Assembly
	dst, values []T
}

func (j assemblyJob[T]) run(_, lo, hi int) {
	const rowsAtOnce = 32 // they are still in the first cache after they are cleared
	for ; lo < hi; lo += rowsAtOnce {
		end := min(hi, lo+rowsAtOnce)
		clear(j.dst[j.pattern.rowStart[lo]:j.pattern.rowStart[end]])
		addMoves(j.dst, j.values, j.moves[j.moveStart[lo]:j.moveStart[end]])
	}
}

func addMoves[T Scalar](dst, values []T, moves []move) {
	for _, m := range moves {
		dst[m.to] += values[m.from]
	}
}
