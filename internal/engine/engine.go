// Package engine is the life cycle of a factor, for every method, precision and back end: its lock and state, the checks
// of what it is given, refinement, the condition estimate, the memory limit and the record of phases.
//
// A method on a back end is an [Engine], and does arithmetic alone. What only some can do is an optional interface.
package engine

import (
	"context"
	"io"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// An Engine factors matrices of one pattern. Solve and Summary are called only on a whole factor, perhaps side by side;
// Factor and Close are called alone.
type Engine[T crs.Scalar] interface {
	Untyped
	// Factor fails on an entry that is not finite, with any error. It may keep the matrix.
	Factor(ctx context.Context, a refine.System[T]) error
	// Solve gets blocks of the right shapes that are the same or disjoint, and never [Transposed].
	// It gives [factor.ErrOverflow] if X is not finite.
	Solve(ctx context.Context, x, b crs.Dense[T], op Op) error
}

// Untyped is the part of an engine that is the same for every type.
type Untyped interface {
	Counter
	// Summary sets what the method knows: its name, its counts, and all that the pivots tell.
	Summary() (factor.Summary, error)
	Close() error
}

// An Op is the matrix whose inverse a solve applies.
type Op int

// The matrices of a solve. The last two are for a factor A = G'G.
const (
	Plain      Op = iota // A
	Adjoint              // A', the conjugate transpose
	Transposed           // the transpose
	Forward              // G'
	Backward             // G
)

// A Maker allocates an engine, unless that would pass a limit.
type Maker[T crs.Scalar] func(ctx context.Context) (Engine[T], error)

// A Relay is an engine that hands its work to one of several others.
type Relay interface {
	// InUse returns that one, or nil.
	InUse() Untyped
}

// Offered returns e, or the engine that works for it, as the optional interface I.
func Offered[I any](e Untyped) (I, bool) {
	for {
		offered, ok := e.(I)
		relay, relays := e.(Relay)
		if ok || !relays {
			return offered, ok
		}
		e = relay.InUse()
	}
}

// A Saver is an engine whose factor can be written to a file.
type Saver interface {
	Save(ctx context.Context, w io.Writer, a factorfile.Source) error
}

// An Approximator is an engine whose solves are of no use until they are refined.
type Approximator[T crs.Scalar] interface {
	// Fallback returns why it has given up its approximate factor for an accurate one, or "".
	Fallback() string
	// FallBack does so.
	FallBack(ctx context.Context, a refine.System[T], reason string) error
}

// A Refiner is an engine that measures and refines its own solutions, as they solve no square system, and knows its rank.
type Refiner[T crs.Scalar] interface {
	Refine(ctx context.Context, a refine.System[T], x, b crs.Dense[T], op Op, maxSteps int) (factor.Refinement, error)
}

// A Deficient is an engine that has looked for a null space.
type Deficient[T crs.Scalar] interface {
	NullSpace() (crs.Dense[T], error)
}

// A Projector is an engine that drops the part of a right-hand side that is out of range.
type Projector[T crs.Scalar] interface {
	// Distance returns the length of that part of one column, over the column's.
	Distance(b crs.Dense[T]) float64
}

// Limits are what the caller allows a factor. Zero is the default of each.
type Limits struct {
	Threads   int
	MaxMemory int64
	// ScratchDir may take a factor that does not fit. OffersScratch says that the caller could have given one.
	ScratchDir    string
	OffersScratch bool
	// Space, which a [Paged] sets, takes the factor's blocks. MaxMemory is then for the rest.
	Space *scratch.Space
}

// CheckMemory returns a [*crs.LimitError] if so many bytes are over a positive limit, or else over those available.
func CheckMemory(what string, needed, limit int64) error {
	fits := needed <= limit
	if limit <= 0 {
		_, limit, fits = memory.Fits(float64(needed))
	}
	if !fits {
		return &crs.LimitError{What: what, Needed: needed, Available: limit}
	}
	return nil
}

// A Builder makes the Cholesky engine of a back end.
type Builder[T crs.Scalar] func(*symbolic.Analysis, Limits) (Engine[T], error)

// A Backend computes somewhere else than on this process's threads. It lacks the builders of the types that it lacks.
type Backend struct {
	// Takes says what it can do, for the error of a call that asks for more.
	Takes      string
	Float32    Builder[float32]
	Float64    Builder[float64]
	Complex64  Builder[complex64]
	Complex128 Builder[complex128]
	// Pivoting holds a frontal.Builder for each type in which it takes LDL' and LU.
	Pivoting []any
	// Shares, if not nil, are the [refine.Led] shares of the only matrix that it factors. The caller's is then their outline.
	Shares any
	// Offloads says that the host is idle during a factorization, and can check the matrix meanwhile.
	Offloads bool
	// Orders, if not nil, returns a context under which the back end takes a part in orderings, or has its say in them.
	Orders func(context.Context) context.Context
	// Stage, if not nil, starts to send the values of a matrix that is about to be analyzed. End follows its factorization.
	Stage func(values []byte) (end func())
	// NewSplitter, if not nil, is called for each factor.
	NewSplitter func() Splitter
}

// BuilderOf returns the back end's builder of the type B, or nil. The back end may be nil.
func BuilderOf[B any](b *Backend) (builder B) {
	if b == nil {
		return builder
	}
	for _, offer := range slices.Concat([]any{b.Float32, b.Float64, b.Complex64, b.Complex128}, b.Pivoting) {
		if builder, ok := offer.(B); ok {
			return builder
		}
	}
	return builder
}

// Ordering returns the context for the analysis of a factor on the back end, which may be nil.
func (b *Backend) Ordering(ctx context.Context) context.Context {
	if b == nil || b.Orders == nil {
		return ctx
	}
	return b.Orders(ctx)
}

// Staging calls Stage, if the back end has one and will factor these values. The back end may be nil.
func Staging[T crs.Scalar](b *Backend, a *crs.Matrix[T], mixed bool) (end func()) {
	if b == nil || b.Stage == nil || mixed {
		return func() {}
	}
	return b.Stage(memory.Bytes(a.Values()))
}

// Pivots reports whether the back end takes LDL' and LU. Nil is this process's threads.
func (b *Backend) Pivots() bool { return b == nil || len(b.Pivoting) > 0 }
