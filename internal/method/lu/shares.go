package lu

// A matrix that is in shares. The back end fetches the entries of its own blocks, and the host keeps only the rest.

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Serve takes a pass on another rank than 0, if it is one of this package.
func Serve[T scalar.Number](name refine.Pass, p refine.Piece[T]) {
	switch name {
	case refine.Equilibration:
		equilibrateShares(p, 0)
	case refine.Logarithms:
		gatherLogarithms(p)
	}
}

// matchShares gathers the logarithms, and the pattern if that is nil, only if the diagonal has weak entries.
func matchShares[T scalar.Number](ctx context.Context, a refine.System[T], p *crs.Pattern) (rowOf []int32, s scaling, err error) {
	if err := a.CheckFinite(); err != nil {
		return nil, s, err
	}
	n, _ := a.Dims()
	var logs []int16
	if err := a.Led().Each(refine.Equilibration, func(p refine.Piece[T]) { s, logs = equilibrateShares(p, n) }); err != nil || len(s.weakRows(logs)) == 0 {
		return graph.Identity(n), s, err
	}
	if p == nil {
		p, err = a.Pattern()
	}
	if err == nil {
		err = a.Led().Each(refine.Logarithms, func(p refine.Piece[T]) { logs = gatherLogarithms(p) })
	}
	if err != nil {
		return nil, s, err
	}
	return match(ctx, p, logs)
}

// equilibrateShares is [equilibrate] for a finite matrix of n rows. Each exponent is the least that any piece gives.
func equilibrateShares[T scalar.Number](p refine.Piece[T], n int) (s scaling, diagonal []int16) {
	logs, _ := logarithms(p.Matrix, p.Threads)
	own, ownDiagonal := equilibrate(p.Matrix.Pattern(), logs)
	s, diagonal = scaling{graph.Filled(nil, n, -noEntry), graph.Filled(nil, n, -noEntry)}, slices.Repeat([]int16{noEntry}, n)
	lower := func(to message.Block[int32], from, rows []int32) {
		for k, i := range rows {
			to.Data[i] = min(to.Data[i], from[k])
		}
	}
	message.Fold(p.Rows, message.Packed(s.rows, 1), own.rows, lower)
	message.Fold(p.Cols, message.Packed(s.columns, 1), own.columns, lower)
	message.Raise(p.Rows, diagonal, ownDiagonal)
	return s, diagonal
}

func gatherLogarithms[T scalar.Number](p refine.Piece[T]) []int16 {
	logs, _ := logarithms(p.Matrix, p.Threads) // the matrix is finite
	return message.Concat(p.Rows, logs)
}

// Borrow is [symbolic.Analysis.Borrow], and the copy may be confined.
func (a Analysis) Borrow() *Analysis {
	a.Pattern, a.fronts = new(*a.Pattern), slices.Clone(a.fronts)
	for i, f := range a.fronts {
		own := *f
		if own.Analysis = f.Borrow(); !f.large {
			own.Entries().List = slices.Clone(f.Entries().List)
		}
		a.fronts[i] = &own
	}
	return &a
}

// Confine drops the entries within the blocks that go to a back end, and numbers the others anew. It is for the only user
// of an analysis.
func (a *Analysis) Confine() {
	dropped := graph.Filled(nil, len(a.Rows), math.MaxInt32) // the first such slot of each row
	for _, f := range a.fronts {
		for k := 0; k < len(f.Tree().Perm) && f.large; k++ {
			dropped[a.Rows[int(f.lo)+k]] = f.lo
		}
	}
	start, slots := make([]int, len(a.Start)), []int32(nil)
	for i, first := range dropped {
		for p := a.Start[i]; p < a.Start[i+1]; p++ {
			if a.Slots[p] < first {
				slots, a.kept = append(slots, a.Slots[p]), append(a.kept, uint32(p))
			}
		}
		start[i+1] = len(slots)
	}
	a.Start, a.Slots = start, slots
	for _, f := range a.fronts {
		for e, entries := 0, f.Entries().List; e < len(entries) && !f.large; e++ {
			place, _ := slices.BinarySearch(a.kept, entries[e].Source)
			entries[e].Source = uint32(place)
		}
	}
}

// valuesOf returns those that the analysis names.
func (e *Engine[T]) valuesOf(a refine.System[T]) ([]T, error) {
	if len(e.kept) == 0 {
		return a.Values(), nil
	}
	return e.kept, a.Led().Pick(e.kept, e.analysis.kept)
}
