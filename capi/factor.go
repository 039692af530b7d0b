package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
	"github.com/tacho-solver/tacho/perf"
)

// An anyFactor is the content of a tacho_factor: a solver, a schur, or one on the ranks of a communicator.
type anyFactor interface {
	shape() (rows, cols, code int)
	summary() (factor.Summary, error)
	refactorize(context.Context, matrix) error
}

// An inverter is any of those but a schur.
type inverter interface {
	anyFactor
	solve(ctx context.Context, x, b block, op crs.Op) error
}

// A solver is a [tacho.Factor] of any type.
type solver interface {
	inverter
	io.Closer
	Save(context.Context, io.Writer) error
	refactorizeRows(ctx context.Context, m matrix, rows []int) error
	update(ctx context.Context, w matrix) error
	downdate(ctx context.Context, w matrix) error
	setFit(weights unsafe.Pointer, damping float64) error
	solveSparse(ctx context.Context, x block, xRows []int, b block, bRows []int) error
	solveTriangle(ctx context.Context, x, b block, op crs.Op) error
	refine(ctx context.Context, x, b block, steps int) (factor.Refinement, error)
	condition(context.Context) (float64, error)
	phases() []tacho.Phase
	model(context.Context) (*perf.Model, error)
	advice(context.Context, *perf.Model) ([]factor.Advice, error)
	inverseDiagonal(ctx context.Context, diagonal block) error
	selectedInverse(ctx context.Context, where *crs.Pattern) (arrays, error)
	matrix() (arrays, error)
	nullSpace() (arrays, error)
	luParts() (arrays, error)
}

type factorOf[T crs.Scalar] struct {
	f        *tacho.Factor[T]
	changing sync.Mutex // orders the changes of size, and guards fit, which a refactorization reads
	fit      *tacho.Fit
	size     atomic.Pointer[[2]int] // kept here, since asking f's matrix would copy it after each update
}

func newFactor[T crs.Scalar](f *tacho.Factor[T], fit *tacho.Fit) *factorOf[T] {
	h := &factorOf[T]{f: f, fit: fit}
	h.resize(h.inside().System().Matrix.Dims())
	return h
}

func (h *factorOf[T]) resize(rows, cols int) { h.size.Store(&[2]int{rows, cols}) }

// inside reaches what the root package gives only at a higher cost: the size, the threads and the inverse's diagonal.
func (h *factorOf[T]) inside() *method.Handle[T] { return (*sealed.Box[method.Handle[T]])(h.f).Open() }

func (h *factorOf[T]) shape() (rows, cols, code int) {
	size := h.size.Load()
	return size[0], size[1], codeOf[T]()
}

func (h *factorOf[T]) Close() error                                { return h.f.Close() }
func (h *factorOf[T]) Save(ctx context.Context, w io.Writer) error { return h.f.Save(ctx, w) }
func (h *factorOf[T]) summary() (factor.Summary, error)            { return h.f.Summary() }
func (h *factorOf[T]) phases() []tacho.Phase                       { return h.f.Phases() }

func (h *factorOf[T]) condition(ctx context.Context) (float64, error) { return h.f.Condition(ctx) }

func (h *factorOf[T]) model(ctx context.Context) (*perf.Model, error) {
	return tacho.LoadModel(ctx, h.inside().Threads)
}

func (h *factorOf[T]) advice(ctx context.Context, m *perf.Model) ([]factor.Advice, error) {
	return h.f.Advice(ctx, m)
}

// A changer changes a factor by a matrix.
type changer[T crs.Scalar] func(context.Context, *crs.Matrix[T]) error

// change runs body, and then takes the size that sizeAfter finds.
func (h *factorOf[T]) change(ctx context.Context, m matrix, body changer[T], sizeAfter func() (rows, cols int)) error {
	a, err := typed[T](m)
	if err != nil {
		return err
	}
	h.changing.Lock()
	defer h.changing.Unlock()
	if err = body(ctx, a); err == nil {
		h.resize(sizeAfter())
	}
	return err
}

func (h *factorOf[T]) refactorize(ctx context.Context, m matrix) error {
	return h.change(ctx, m, h.f.Refactorize, m.pattern().Dims)
}

func (h *factorOf[T]) refactorizeRows(ctx context.Context, m matrix, rows []int) error {
	return h.change(ctx, m, func(ctx context.Context, a *crs.Matrix[T]) error { return h.f.RefactorizeRows(ctx, a, rows) }, m.pattern().Dims)
}

func (h *factorOf[T]) update(ctx context.Context, w matrix) error {
	return h.modify(ctx, w, h.f.Update)
}

func (h *factorOf[T]) downdate(ctx context.Context, w matrix) error {
	return h.modify(ctx, w, h.f.Downdate)
}

// modify is change for a W, whose rows the factor has afterwards.
func (h *factorOf[T]) modify(ctx context.Context, w matrix, body changer[T]) error {
	n, _ := w.pattern().Dims()
	return h.change(ctx, w, body, func() (rows, cols int) { return n, n })
}

func (h *factorOf[T]) setFit(weights unsafe.Pointer, damping float64) (err error) {
	if h.fit == nil {
		return fmt.Errorf("%w: only a factor that was made with weights or a damping, if only of 0, takes new ones", errors.ErrUnsupported)
	}
	fit := tacho.Fit{Damping: damping}
	if rows, _, _ := h.shape(); weights != nil {
		if fit.Weights, err = clone[float64]("weights", weights, rows); err != nil {
			return err
		}
	}
	h.changing.Lock()
	defer h.changing.Unlock()
	*h.fit = fit
	return nil
}

func (h *factorOf[T]) solve(ctx context.Context, x, b block, op crs.Op) error {
	rows, cols, _ := h.shape()
	if op != crs.Plain {
		rows, cols = cols, rows
	}
	return mapBlock(x, cols, b, rows, func(x, b crs.Dense[T]) error {
		switch op {
		case crs.Transposed:
			return h.f.SolveTransposed(ctx, x, b)
		case crs.Adjoint:
			return h.f.SolveAdjoint(ctx, x, b)
		}
		return h.f.SolveMany(ctx, x, b)
	})
}

func (h *factorOf[T]) solveSparse(ctx context.Context, x block, xRows []int, b block, bRows []int) error {
	return mapBlock(x, x.ld, b, b.ld, func(x, b crs.Dense[T]) error { return h.f.SolveSparse(ctx, x, xRows, b, bRows) })
}

func (h *factorOf[T]) solveTriangle(ctx context.Context, x, b block, op crs.Op) error {
	g, err := h.f.Triangles()
	if err != nil {
		return err
	}
	n, _, _ := h.shape()
	return mapBlock(x, n, b, n, func(x, b crs.Dense[T]) error {
		switch {
		case op == crs.Plain:
			return g.SolveMany(ctx, x, b)
		case op == crs.Transposed && scalar.IsComplex[T]():
			return fmt.Errorf("%w: a complex triangle solves with its adjoint, not its transpose", errors.ErrUnsupported)
		}
		return g.SolveTransposedMany(ctx, x, b)
	})
}

func (h *factorOf[T]) refine(ctx context.Context, x, b block, steps int) (r factor.Refinement, err error) {
	rows, cols, _ := h.shape()
	rhs, err := input[T](b, rows)
	if err != nil {
		return r, err
	}
	solution, err := input[T](x, cols)
	if err != nil {
		return r, err
	}
	r, err = h.f.Refine(ctx, solution.Dense, rhs.Dense, steps)
	return r, solution.deliver(err)
}

func (h *factorOf[T]) inverseDiagonal(ctx context.Context, diagonal block) error {
	d, err := h.inside().InvertDiagonal(ctx)
	if err != nil {
		return err
	}
	to, err := output[T](diagonal, len(d))
	copy(to.Data, d)
	return err
}

func (h *factorOf[T]) selectedInverse(ctx context.Context, where *crs.Pattern) (arrays, error) {
	z, err := h.f.SelectedInverse(ctx)
	if err != nil {
		return nil, err
	}
	var m *crs.Matrix[T]
	if where != nil {
		m, err = z.On(where)
	} else if m, err = z.Lower(); err == nil {
		m, err = m.Hermitian(crs.Lower)
	}
	if err != nil {
		return nil, err
	}
	return withMatrix(arrays{}, "inverse", m), nil
}

func (h *factorOf[T]) matrix() (arrays, error) {
	a, err := h.f.Matrix()
	if err != nil {
		return nil, err
	}
	return withMatrix(arrays{}, "a", a), nil
}

func (h *factorOf[T]) nullSpace() (arrays, error) {
	basis, err := h.f.NullSpace()
	if err != nil {
		return nil, err
	}
	columns := make([]T, basis.Rows*basis.Cols)
	transpose(columns, basis.Rows, basis.Data, basis.Stride, basis.Rows, basis.Cols)
	return arrays{"basis": memory.Bytes(columns)}, nil
}

func (h *factorOf[T]) luParts() (arrays, error) {
	p, err := h.f.LUParts()
	if err != nil {
		return nil, err
	}
	r := arrays{"rows": memory.Bytes(p.Rows), "cols": memory.Bytes(p.Cols), "block_ends": memory.Bytes(p.BlockEnds),
		"row_scale": memory.Bytes(p.RowScale), "col_scale": memory.Bytes(p.ColScale)}
	withMatrix(r, "l", p.L)
	withMatrix(r, "u", p.U)
	return withMatrix(r, "below", p.Below), nil
}
