package indefinite

// The scaling of a matrix that is in shares. S is whole here, and each rank takes the passes over its own entries.

import (
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Shares are those of a back end that scales the entries by itself.
type Shares[T scalar.Number] interface {
	refine.Led[T]
	// KeepExponents has each rank keep its [Exponents], and HasDrifted asks whether any [Drifts] from them.
	KeepExponents()
	HasDrifted() bool
}

// Serve takes a pass on another rank than 0, if it is one of this package.
func Serve[T scalar.Number](name refine.Pass, p refine.Piece[T]) {
	switch name {
	case refine.LargestEntries:
		raiseLargest(p, nil, nil)
	case refine.ScaledProduct:
		addProduct(p, nil, nil, nil)
	case refine.MatchingCosts:
		gatherCosts(p)
	}
}

func scalingOf[T scalar.Number](p refine.Piece[T]) *scaling[T] {
	s := &scaling[T]{Number: frontal.NewNumber[T](), triangle: p.Triangle, threads: p.Threads}
	s.start, s.columns = p.Matrix.Pattern().Arrays()
	return s
}

func raiseLargest[T scalar.Number](p refine.Piece[T], largest []uint64, scale []float64) {
	s := scalingOf(p)
	s.scale, s.largest = message.Lend(p.Cols, scale, 1), message.Blank(p.Rows, largest, 1)
	s.measure(p.Values())
	message.Raise(p.Rows, largest, s.largest)
}

func addProduct[T scalar.Number](p refine.Piece[T], y, scale, z []float64) {
	own := message.Blank(p.Rows, y, 1)
	_ = scalingOf(p).multiply(p.Values(), own, message.Lend(p.Cols, scale, 1), message.Lend(p.Cols, z, 1)) // only shares can fail
	message.Sum(p.Rows, y, own, 1)
}

func gatherCosts[T scalar.Number](p refine.Piece[T]) []int16 {
	return message.Concat(p.Rows, scalingOf(p).costs(p.Values()))
}
