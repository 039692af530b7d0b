// Package lu factors any square matrix. It matches each row to a column, permutes to block triangular form, and orders and
// factors each diagonal block by itself; the entries between blocks only take part in the solves. A block goes to package
// circuit or to package frontal, by its counts.
//
// An equilibration by powers of two comes first, and short augmenting paths mend its few weak diagonal entries. If they cannot,
// it starts again from the least squares of the entries' logarithms, where that raises the product of the scales. Failing that
// too, the matching of the largest product gives both the columns and the scaling. A saddle point keeps its diagonal and is
// left to delays: on Navier-Stokes problems the matching nearly doubles the fill.
//
// A frontal block whose pivots grow by over 10^6 is factored again at a threshold of 0.5, and a part of the circuit method with
// the largest pivots. The two sides of a frontal block end as trees of one shape, of which a solve takes one forward and the
// other backward.
package lu

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/circuit"
	"github.com/tacho-solver/tacho/internal/method/matching"
	"github.com/tacho-solver/tacho/internal/order/btf"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/ordering"
)

// An Analysis is the order of the rows and the columns of a pattern. It is immutable.
type Analysis struct {
	circuit.Plan
	Pattern *crs.Pattern
	Entries int     // of the pattern
	Columns []int32 // by slot
	Ends    []int32 // of the blocks
	// NNZ and Flops bound those of the factor, if each row gets the pivot that it prefers.
	NNZ    int64
	Flops  float64
	Method ordering.Method // of the largest block
	// Effort is that of the orderings of all but the small blocks, which have so many rows.
	Effort    task.Effort
	SmallRows int
	// Reason says why LU was chosen, if it was.
	Reason string
	// Changing says that rows which will change are last in their blocks.
	Changing bool

	scaling scaling // of the values that were analyzed, if any were
	fronts  []*front
	kept    []uint32 // the numbers of the entries that [Analysis.Confine] has left
	// These last until the plan is complete. The turns are those of the columns before any block is ordered.
	rowOf, turns    []int32
	blocks          []block
	matchesDiagonal bool
}

// The memory of a matching, beside that of the orderings.
const bytesPerEntry, bytesPerRow = 14, 96 + matching.BytesPerRow

func checkRoom(p *crs.Pattern) error {
	n, cols := p.Dims()
	switch {
	case n != cols:
		return &crs.NotSquareError{Rows: n, Cols: cols}
	case n > graph.MaxVertices:
		return &crs.LimitError{What: "the matrix to order", Needed: int64(n), Available: graph.MaxVertices, Unit: "rows"}
	}
	return graph.CheckRoom("the matching", bytesPerEntry*float64(p.NNZ())+bytesPerRow*float64(n))
}

// Order is the first half of an analysis, with a matching of large entries. It takes the pattern too, which shares lack.
func Order[T scalar.Number](ctx context.Context, a refine.System[T], p *crs.Pattern, threads int, options []ordering.Option, changing []int) (*Analysis, error) {
	if err := checkRoom(p); err != nil {
		return nil, err
	}
	task.Step(ctx, "matching")
	rowOf, s, err := matchValues(ctx, a, p, threads)
	if err != nil {
		return nil, err
	}
	return order(ctx, &Analysis{Pattern: p, rowOf: rowOf, scaling: s}, threads, options, changing)
}

// OrderPattern is [Order] without values. Its matching keeps to the diagonal where it can.
func OrderPattern(ctx context.Context, p *crs.Pattern, threads int, options []ordering.Option, changing []int) (*Analysis, error) {
	if err := checkRoom(p); err != nil {
		return nil, err
	}
	start, columns := p.Arrays()
	logs := make([]int16, len(columns))
	for i, end := range start[1:] {
		for k := start[i]; k < end; k++ {
			if columns[k] != i {
				logs[k] = -1
			}
		}
	}
	rowOf, _, err := match(ctx, p, logs)
	if err != nil {
		return nil, err
	}
	return order(ctx, &Analysis{Pattern: p, rowOf: rowOf}, threads, options, changing)
}

// Unscaled returns a copy whose engines find their own scaling.
func (a Analysis) Unscaled() *Analysis {
	a.scaling = scaling{}
	return &a
}

// order takes an analysis that has its pattern and its matching.
func order(ctx context.Context, a *Analysis, threads int, options []ordering.Option, changing []int) (*Analysis, error) {
	p := a.Pattern
	a.Entries, a.Changing = p.NNZ(), len(changing) > 0
	task.Step(ctx, "block triangular form")
	start, columns := p.Arrays()
	// The blocks of a symmetric pattern are its components, which an ordering parts by itself.
	if a.matchesDiagonal = slices.IsSorted(a.rowOf); a.matchesDiagonal && len(a.rowOf) >= sharedRows && graph.NewTriangle(start, columns, threads).IsSymmetric() {
		a.Ends, a.Rows = []int32{int32(len(a.rowOf))}, graph.Identity(len(a.rowOf))
	} else {
		blockOf, blocks := btf.Blocks(p, a.rowOf)
		a.Ends, a.Rows = graph.GroupInto(nil, nil, blockOf, blocks)
		a.Ends = a.Ends[1:]
	}
	return a, a.orderBlocks(ctx, threads, options, changing)
}

// stepsPerPart repay a task of a factorization.
const stepsPerPart = 20_000

// Complete is the second half: it finds each entry's slot, and groups the blocks into parts.
func (a *Analysis) Complete(ctx context.Context, threads int) error {
	for _, block := range a.blocks {
		if block.front != nil {
			if err := block.front.analyze(ctx, a, threads); err != nil {
				return err
			}
		}
	}
	task.Step(ctx, "map of entries")
	start, columns := a.Pattern.Arrays()
	slotOf := a.turnsOfColumns()
	a.Start, a.Slots, a.Columns = start, graph.Raw(len(columns)), graph.Inverse(slotOf)
	task.Chunks(threads, len(columns), 8*rowsPerTask, func(_, lo, hi int) {
		for p, j := range columns[lo:hi] {
			a.Slots[lo+p] = slotOf[j]
		}
	})
	a.Scattered = isScattered(a.Rows)
	var part circuit.Part
	for b, block := range a.blocks {
		a.NNZ, a.Flops = a.NNZ+block.steps, a.Flops+block.flops
		if block.front != nil {
			block.front.part, block.steps, part.Foreign = int32(len(a.Parts)), block.steps-block.front.nnz, true
			a.fronts = append(a.fronts, block.front)
		}
		if block.steps > math.MaxInt32-stepsPerPart {
			return &crs.LimitError{What: "a block of the factor", Needed: block.steps, Available: math.MaxInt32 - stepsPerPart, Unit: "entries"}
		}
		part.Ends, part.Steps = a.Ends[b-len(part.Ends):b+1], part.Steps+int(block.steps)
		if part.Steps+int(part.Hi()-part.Lo) >= stepsPerPart || b+1 == len(a.blocks) || part.Foreign || a.blocks[b+1].front != nil {
			a.Parts, part = append(a.Parts, part), circuit.Part{Lo: part.Hi()}
		}
	}
	a.markLarge()
	a.NNZ, a.rowOf, a.turns, a.blocks = a.NNZ+int64(len(a.Rows)), nil, nil, nil
	return ctx.Err()
}

// turnsOfColumns returns the place in Rows of the row that each column is matched to.
func (a *Analysis) turnsOfColumns() []int32 {
	turnOfRow, turns := graph.Inverse(a.Rows), graph.Raw(len(a.Rows))
	for j, i := range a.rowOf {
		turns[j] = turnOfRow[i]
	}
	return turns
}

// isScattered reports whether most of a sample of the rows lie beyond a cache from the next.
func isScattered(rows []int32) bool {
	const samples, cachedRows = 64, 1 << 13
	far := 0
	for k := 0; k < samples && len(rows) > 4*cachedRows; k++ {
		if gap := rows[k*(len(rows)/samples)+1] - rows[k*(len(rows)/samples)]; max(gap, -gap) > cachedRows {
			far++
		}
	}
	return far > samples/4
}
