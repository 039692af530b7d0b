package steplist

import (
	"cmp"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

type triplets[T scalar.Number] struct {
	rows, cols []int
	values     []T
}

func (t *triplets[T]) add(i, j int32, value T) {
	t.rows, t.cols, t.values = append(t.rows, int(i)), append(t.cols, int(j)), append(t.values, value)
}

func (t *triplets[T]) matrix(n int) (*crs.Matrix[T], error) {
	return crs.FromTriplets(n, n, t.rows, t.cols, t.values)
}

// Explicit returns the matrices for which the scaled A, in the order of elimination, is L U + below.
func (f *Factor[T]) Explicit() (l, u, below *crs.Matrix[T], err error) {
	n, rowTurn, turn := len(f.Rows), graph.Inverse(f.slotsInOrder(true)), graph.Inverse(f.slotsInOrder(false))
	var lower, upper, outside triplets[T]
	blockStart, scaled := graph.Raw(n), func(x T, by float64) T { return x * scalar.FromReal[T](by) }
	pivot := func(slot int32) T {
		return scaled(scaled(1/f.Inverse[slot], f.RowScale[f.Rows[slot]]), f.SlotScale[slot])
	}
	lo := int32(0)
	for _, hi := range f.Ends {
		graph.Filled(blockStart[lo:], int(hi-lo), lo)
		lo = hi
	}
	for k, p := range f.EachPivot {
		lower.add(k, k, scaled(scaled(1/p.Inverse, p.RowScale), p.ColumnScale))
		upper.add(k, k, 1)
	}
	for _, front := range f.Fronts {
		eachEntry(front.Upper, func(k, j int32, x T) { upper.add(front.Lo+k, front.Lo+j, x) })
		eachEntry(front.Upper.Twin, func(k, i int32, x T) { lower.add(front.Lo+i, front.Lo+k, x/front.Upper.Diagonal.Inverse[k]) })
	}
	for _, part := range f.Parts {
		for _, s := range part {
			switch i, j, value := rowTurn[s.To], turn[s.From], scaled(s.Value, f.SlotScale[s.From]/f.SlotScale[s.To]); {
			case j > i:
				upper.add(i, j, value)
			case j >= blockStart[i]:
				lower.add(i, j, value*pivot(s.To))
			default:
				outside.add(i, j, value*pivot(s.To))
			}
		}
	}
	var errs [3]error
	l, errs[0] = lower.matrix(n)
	u, errs[1] = upper.matrix(n)
	below, errs[2] = outside.matrix(n)
	return l, u, below, cmp.Or(errs[:]...)
}

// eachEntry visits the nonzeros off the diagonal, by their pivots.
func eachEntry[T scalar.Number](s *supernodal.Solver[T], visit func(i, j int32, x T)) {
	start, columns, values := s.Rows(s.Columns())
	for i, end := range start[1:] {
		for p := start[i] + 1; p < end; p++ {
			if values[p] != 0 {
				visit(int32(i), int32(columns[p]), values[p])
			}
		}
	}
}

// A Pivot is 1/Inverse in the scaled matrix once it is multiplied by its scales, and in A once it is divided by Applied.
type Pivot[T scalar.Number] struct {
	Row                   int32
	Inverse               T
	RowScale, ColumnScale float64
	Applied               [2]float64
}

// EachPivot yields them in the order of elimination.
func (f *Factor[T]) EachPivot(yield func(int32, Pivot[T]) bool) {
	for k, fronts := int32(0), f.Fronts; int(k) < len(f.Pivots); k++ {
		slot := f.Pivots[k]
		p := Pivot[T]{f.Rows[slot], f.Inverse[slot], 1, 1, [2]float64{1, 1}}
		if len(fronts) == 0 || k < fronts[0].Lo {
			p.RowScale, p.ColumnScale = f.RowScale[p.Row], f.SlotScale[slot]
		} else {
			u, at := fronts[0].Upper, k-fronts[0].Lo
			p.Row, p.Inverse = f.Rows[fronts[0].Lo+u.Twin.Perm[at]], u.Diagonal.Inverse[at]
			if p.Applied = [2]float64{scalar.Re(u.Twin.Diagonal.Scale[at]), scalar.Re(u.Diagonal.Scale[at])}; k+1 == fronts[0].Hi() {
				fronts = fronts[1:]
			}
		}
		if !yield(k, p) {
			return
		}
	}
}

// RowsInOrder returns those of A in the order of elimination.
func (f *Factor[T]) RowsInOrder() []int32 { return pick(f.Rows, f.slotsInOrder(true)) }

// ColumnsInOrder returns those of their pivots.
func (f *Factor[T]) ColumnsInOrder() []int32 { return pick(f.Columns, f.slotsInOrder(false)) }

// slotsInOrder returns those of the pivots' rows, or of their columns. They differ only within fronts.
func (f *Factor[T]) slotsInOrder(ofRows bool) []int32 {
	slots := slices.Clone(f.Pivots)
	for _, front := range f.Fronts {
		side := front.Upper
		if ofRows {
			side = side.Twin
		}
		for k, slot := range side.Perm {
			slots[int(front.Lo)+k] = front.Lo + slot
		}
	}
	return slots
}

// pick overwrites the slots with their entries.
func pick(bySlot, slots []int32) []int32 {
	for k, slot := range slots {
		slots[k] = bySlot[slot]
	}
	return slots
}
