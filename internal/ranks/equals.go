package ranks

// Refinement between two calls of [World.Lead]. Each rank runs that of one process on its own rows of the vectors, and all
// agree on each largest error, so all take the same steps.

import (
	"cmp"
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// Rules are what every rank must know of rank 0's factor for a solve.
type Rules struct {
	refine.Form
	// Refines says that a solution is measured, and improved by at most so many Steps.
	Refines bool
	Steps   int
}

// A Solved tells how a solve went. One that has Stalled needs a factor in double precision.
type Solved struct {
	factor.Refinement
	Stalled bool
}

func (h *rowsOf[T, S]) Open(w *World) error {
	if w.direct == nil {
		return nil
	}
	return w.direct.open(h.number)
}

func (h *rowsOf[T, S]) IsOpen() bool { return h.ready != nil }

// vectorRows are the rank's own or, if it has none, a spare one of zeros, with which no pass is a special case.
func (p *piece) vectorRows() int { return max(1, p.hi-p.lo) }

func (h *rowsOf[T, S]) Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op, rules Rules) (s Solved, err error) {
	own := &ownRows[T, S]{rowsOf: h, part: h.read(command{Reading: rules.Form})}
	checker := refine.Checker[T]{System: refine.System[T]{Shares: own, Form: rules.Form}, Threads: 1, Peers: own}
	var solve refine.Solver[T] // by the caller's context, on which the ranks agree
	exact, isExact := h.ready.(*part[T])
	if isExact {
		checker.Scaler = exact.scaler()
		solve = func(_ context.Context, x, b crs.Dense[T]) error { return exact.solveOwn(ctx, x, b, op) }
	} else {
		single := h.ready.(*part[S])
		checker.Scaler = single.scaler()
		solve = func(_ context.Context, x, b crs.Dense[T]) error {
			return engine.SolveRounded(x, b, h.largest, own, func(x, b crs.Dense[S]) error { return single.solveOwn(ctx, x, b, op) })
		}
	}
	h.ready = nil
	ownX, ownB := crs.NewDense[T](h.vectorRows(), b.Cols), crs.NewDense[T](h.vectorRows(), b.Cols)
	vectors.Copy(ownB, b)
	if err = solve(ctx, ownX, ownB); err == nil && (rules.Refines || !isExact) {
		if op != engine.Plain {
			checker = checker.Transposed(op == engine.Adjoint)
		}
		s.Refinement, err = checker.Refine(context.WithoutCancel(ctx), solve, ownX, ownB, rules.Steps)
		s.Stalled = !isExact && refine.Stalled[T](s.Refinement)
	}
	if err = cmp.Or(h.link.Err(), err); err == nil && !s.Stalled {
		ownX.Rows = x.Rows
		vectors.Copy(x, ownX)
	}
	return s, err
}

type (
	rowScale  []float64
	twoScales struct {
		rowScale
		columns []float64
	}
)

func (s rowScale) Scale() []float64        { return s }
func (s twoScales) ColumnScale() []float64 { return s.columns }

// scaler returns that of the rank's own rows, or nil for Cholesky.
func (p *part[T]) scaler() refine.Scaler {
	switch upper := p.doors[0].scale; {
	case p.form == frontal.General:
		return twoScales{p.doors[1].scale, upper}
	case upper != nil:
		return rowScale(upper)
	}
	return nil
}

// ownRows are the shares of a square matrix as a rank sees them that has only its own rows of the vectors.
type ownRows[T, S crs.Scalar] struct {
	*rowsOf[T, S]
	part refine.Piece[T]
	// spills says that the piece has terms for the rows of its halo.
	spills      bool
	ownDiagonal []T
}

func (o *ownRows[T, S]) Size() (rows, cols, stored, nnz int) {
	return o.vectorRows(), o.vectorRows(), o.part.Stored(), o.part.Stored()
}

func (o *ownRows[T, S]) Diagonal() []T {
	if o.ownDiagonal == nil {
		o.ownDiagonal = make([]T, o.vectorRows())
		o.copyDiagonal(o.ownDiagonal)
	}
	return o.ownDiagonal
}

func (o *ownRows[T, S]) Transposed(conjugated bool) refine.Shares[T] {
	turned := *o
	turned.part.System, turned.spills = o.part.Transposed(conjugated), true
	return &turned
}

func (o *ownRows[T, S]) SumRows(sums []float64, unit float64) {
	addOwn(&o.piece, message.Packed(sums, 1), o.sumPiece(o.part, unit), o.spills || o.part.Triangle != 0)
}

func (o *ownRows[T, S]) Deduct(r, x crs.Dense[T], sizes []float64) {
	width, spills := x.Cols, o.spills || o.part.Triangle != 0
	all := stage(&o.x, len(o.rows.Rows)*width)
	x.Rows = o.hi - o.lo
	vectors.Copy(crs.Dense[T]{Rows: x.Rows, Cols: width, Stride: width, Data: all[o.lo*width:]}, x)
	fetchHalo(&o.piece, all, width)
	terms, termSizes := o.deductPiece(o.part, width, sizes != nil)
	if addOwn(&o.piece, message.Block[T]{Data: r.Data, Width: width, Stride: r.Stride}, terms, spills); sizes != nil {
		addOwn(&o.piece, message.Block[float64]{Data: sizes, Width: width, Stride: r.Stride}, termSizes, spills)
	}
}

// addOwn adds the terms for all of a piece's rows to the ranks' own. Unless they spill, those of the halo are zero.
func addOwn[E crs.Scalar](p *piece, own message.Block[E], terms []E, spills bool) {
	lo, hi := p.lo*own.Width, p.hi*own.Width
	for i := range p.hi - p.lo {
		for j, term := range terms[lo+i*own.Width:][:own.Width] {
			own.Data[i*own.Stride+j] += term
		}
	}
	if spills {
		restore(p.rows.Link, &p.halo, append(terms[:lo], terms[hi:]...), own, message.Add)
	}
}

func (o *ownRows[T, S]) AllRows() int { return o.wholeCols }

func (o *ownRows[T, S]) Max(values ...float64) []float64 {
	values, _ = message.Max(o.link, values) // the link keeps its error
	return values
}
