package rounds

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Host runs a plan's operations in plain loops, so that a schedule can be tested without a GPU. It is as unkind as
// a device may be: memory starts as NaN, and a side stream's work is put off until it is joined.
type Host[T scalar.Real] struct {
	plan     *Plan
	analysis *symbolic.Analysis

	values, panels, updates, pivots []T
}

// NewHost returns a host for the plan of an analysis's tree.
func NewHost[T scalar.Real](p *Plan, a *symbolic.Analysis) *Host[T] {
	return &Host[T]{plan: p, analysis: a, panels: unset[T](p.PanelElements), updates: unset[T](p.UpdateElements),
		pivots: unset[T](int64(len(a.Tree().Perm)))}
}

func unset[T scalar.Real](n int64) []T { return slices.Repeat([]T{T(math.NaN())}, int(n)) }

// Factor factors the matrix of these values, and returns the least pivot that is not positive and finite, or -1.
func (h *Host[T]) Factor(ctx context.Context, values []T) (failed int, err error) {
	h.values = values
	for _, segment := range h.plan.Segments {
		if err := ctx.Err(); err != nil {
			return -1, err
		}
		queued := map[uint8][]Job{}
		for _, op := range segment {
			jobs := h.plan.Jobs[op.Lo:op.Hi]
			switch op.Kind {
			case Product:
				queued[op.Stream] = append(queued[op.Stream], jobs...)
			case Join:
				h.run(Update, queued[op.Stream])
				delete(queued, op.Stream)
			default:
				h.run(op.Kind, jobs)
			}
		}
	}
	return slices.IndexFunc(h.pivots, func(d T) bool { return d <= 0 || !scalar.IsFinite(d) }), nil
}

func (h *Host[T]) run(kind Kind, jobs []Job) {
	for _, job := range slices.Backward(jobs) {
		switch f := &h.plan.Fronts[job.Front]; kind {
		case Small:
			h.assemble(f)
			h.step(f, 0, f.K)
			h.update(f, f.K, f.M, f.K)
		case Assemble:
			h.assemble(f)
		case Step:
			h.step(f, job.Column, job.Width)
		default:
			h.update(f, job.Column, job.Width, job.Depth)
		}
	}
}

// column returns column j of a front from its diagonal down.
func (h *Host[T]) column(f *Front, j int32) []T {
	if j < f.K {
		return h.panels[f.Panel+int64(j)*int64(f.PanelStride+1):][:f.Size()-j]
	}
	return h.updates[f.Update+int64(j-f.K)*int64(f.UpdateStride+1):][:f.Size()-j]
}

func (h *Host[T]) assemble(f *Front) {
	for j := range f.Size() {
		clear(h.column(f, j))
	}
	for j := range f.K {
		for _, e := range h.analysis.Entries().Between(f.First+j, f.First+j+1) {
			h.column(f, j)[int32(e.Column())-j] = h.values[e.Source]
		}
	}
	for _, c := range h.plan.Children[f.Child:][:f.Children] {
		child, rel := &h.plan.Fronts[c], h.analysis.Tree().InParent(c)
		for j, place := range rel {
			target := h.column(f, place)
			for i, value := range h.column(child, child.K+int32(j)) {
				target[rel[j+i]-place] += value
			}
		}
	}
}

func (h *Host[T]) step(f *Front, first, width int32) {
	for j := first; j < first+width; j++ {
		h.update(f, j, 1, j-first)
		column := h.column(f, j)
		h.pivots[f.First+j] = column[0]
		root := T(math.Sqrt(float64(column[0])))
		for i := range column {
			column[i] /= root
		}
	}
}

func (h *Host[T]) update(f *Front, first, width, depth int32) {
	for j := first; j < first+width; j++ {
		target := h.column(f, j)
		for c := first - depth; c < first; c++ {
			source := h.column(f, c)[j-c:]
			for i, value := range source {
				target[i] -= value * source[0]
			}
		}
	}
}

// Pivots returns what was left of each diagonal entry when its turn came.
func (h *Host[T]) Pivots() ([]float64, error) { return Widen(nil, h.pivots), nil }

// Widen converts pivots, in the given list unless that is nil.
func Widen[T scalar.Real](wide []float64, pivots []T) []float64 {
	if wide == nil {
		wide = make([]float64, len(pivots))
	}
	for k, pivot := range pivots {
		wide[k] = float64(pivot)
	}
	return wide
}

// Close does nothing.
func (h *Host[T]) Close() error { return nil }

// Solve sets X = inv(A) B, and reports whether X is finite. X is B, or apart from it.
func (h *Host[T]) Solve(ctx context.Context, x, b crs.Dense[T]) (finite bool, err error) {
	t := h.analysis.Tree()
	n, columns := int64(len(t.Perm)), t.Columns()
	finite = true
	for c := 0; c < b.Cols && ctx.Err() == nil; c++ {
		y, solution, updates := unset[T](n), unset[T](n), unset[T](int64(len(t.Rel)))
		for _, tile := range slices.Concat(h.plan.Tiles[Twigs], h.plan.Tiles[Forward]) {
			h.forward(tile, func(pivot int32) T { return b.Data[int(t.Perm[pivot])*b.Stride+c] }, y, updates)
		}
		for _, tile := range h.plan.Tiles[Backward] {
			h.backward(tile, columns, y, solution)
		}
		for _, tile := range slices.Backward(h.plan.Tiles[Twigs]) {
			h.backward(tile, columns, y, solution)
		}
		for k, value := range solution {
			x.Data[int(t.Perm[k])*x.Stride+c], finite = value, finite && scalar.IsFinite(value)
		}
	}
	return finite, ctx.Err()
}

func (h *Host[T]) forward(tile Tile, b func(pivot int32) T, y, updates []T) {
	f := &h.plan.Fronts[tile.Front]
	for row, end := tile.Rows(f.Size()); row < end; row++ {
		var sum T
		for _, c := range h.plan.Children[f.Child:][:f.Children] {
			if i, found := slices.BinarySearch(h.analysis.Tree().InParent(c), row); found {
				sum += updates[h.plan.Fronts[c].Rel+int64(i)]
			}
		}
		for j := range min(row, f.K) {
			sum -= h.column(f, j)[row-j] * y[f.First+j]
		}
		if row < f.K {
			y[f.First+row] = (b(f.First+row) + sum) / h.column(f, row)[0]
		} else {
			updates[f.Rel+int64(row-f.K)] = sum
		}
	}
}

func (h *Host[T]) backward(tile Tile, columns []int32, y, x []T) {
	f := &h.plan.Fronts[tile.Front]
	lo, hi := tile.Rows(f.K)
	for j := hi - 1; j >= lo; j-- {
		column, sum := h.column(f, j), y[f.First+j]
		for row := j + 1; row < f.Size(); row++ {
			pivot := f.First + row
			if row >= f.K {
				pivot = columns[f.Rel+int64(row-f.K)]
			}
			sum -= column[row-j] * x[pivot]
		}
		x[f.First+j] = sum / column[0]
	}
}
