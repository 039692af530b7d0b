package indefinite

// A refactorization starts from the last pivots, and from the last scaling while the matrix stays near the one that it
// was made for. Each pivot is tested as in a first factorization, and so is the whole factor. If that leaves any doubt,
// the matrix is factored anew.

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A precedent is what a factorization that succeeded tells the next, beside its tapes and its scaling.
type precedent struct {
	valid     bool
	exponents []uint16 // of the entries that the scaling was made for
	growth    float64  // that a review had to accept under that scaling, or zero
	added     int64    // the operations that delays added when all pivots were last searched for
}

const (
	// driftBits are how far an entry's exponent may move under one scaling.
	driftBits = 2
	// A replay never tries a delayed row again, so delays pile up. They may double, and add this share of the operations.
	pileShare = 1.0 / 8
)

func (f *Factorizer[T]) setPrecedent(values []T, growth float64) {
	// A factor that is singular to rounding is judged anew each time.
	f.last.valid, f.last.added = !isLost[T](growth*noiseGrowth), f.Added
	if f.keepScaling(values, growth); growth > 0 { // the review may have tried another scaling, and put this one back
		f.scaling.apply()
	}
}

func (f *Factorizer[T]) keepScaling(values []T, growth float64) {
	if f.last.growth = growth; f.scaling.shares != nil {
		f.scaling.shares.KeepExponents()
	} else {
		f.last.exponents = Exponents(f.last.exponents, values)
	}
}

// Exponents returns those of some values, in the given list unless that is nil.
func Exponents[T scalar.Number](exponents []uint16, values []T) []uint16 {
	if exponents == nil {
		exponents = make([]uint16, len(values))
	}
	n, exponents := frontal.NewNumber[T](), exponents[:len(values)]
	shift := n.FractionBits()
	for p, x := range values {
		exponents[p] = uint16(n.Bits(x) >> shift)
	}
	return exponents
}

func (f *Factorizer[T]) hasDrifted(values []T) bool {
	switch {
	case f.Remote == nil:
		return drifts(f.scaling.Number, values, f.last.exponents)
	case f.scaling.shares != nil:
		return f.scaling.shares.HasDrifted()
	}
	return Drifts(values, f.last.exponents, f.Threads)
}

// Drifts reports whether any value is too far from its earlier exponent for one scaling to serve both.
func Drifts[T scalar.Number](values []T, exponents []uint16, threads int) bool {
	var found atomic.Bool
	task.Chunks(threads, len(values), 2*rowsPerTask, func(_, lo, hi int) {
		if drifts(frontal.NewNumber[T](), values[lo:hi], exponents[lo:]) {
			found.Store(true)
		}
	})
	return found.Load()
}

func drifts[T scalar.Number](n frontal.Number[T], values []T, exponents []uint16) bool {
	shift, exponents := n.FractionBits(), exponents[:len(values)]
	for p, x := range values {
		if uint16(n.Bits(x)>>shift)-exponents[p]+driftBits > 2*driftBits {
			return true
		}
	}
	return false
}

// followPrecedent reports whether it has made a factor.
func (f *Factorizer[T]) followPrecedent(values []T) bool {
	if !f.last.valid {
		return false
	}
	drifted, err := f.replayUnlessDrifted(values)
	if !drifted {
		return f.judgeReplay(err, 2*f.last.growth)
	}
	if !f.scaling.equilibrate(values, f.start) || !f.judgeReplay(f.replay(), 0) {
		return false
	}
	f.keepScaling(values, 0)
	return true
}

func (f *Factorizer[T]) replay() error {
	f.replays = true
	defer func() { f.replays = false }()
	return f.attempt(f.patience + 2*f.last.added)
}

// replayUnlessDrifted looks at the values first, or while a back end works that is none the worse for an attempt in vain.
func (f *Factorizer[T]) replayUnlessDrifted(values []T) (drifted bool, err error) {
	if _, keeps := f.Remote.(frontal.Keeper); keeps {
		return f.replayMeanwhile(values)
	}
	if f.hasDrifted(values) {
		return true, nil
	}
	return false, f.replay()
}

func (f *Factorizer[T]) replayMeanwhile(values []T) (drifted bool, err error) {
	outer := f.ctx
	ctx, cancel := context.WithCancel(outer)
	defer cancel()
	var looking sync.WaitGroup
	looking.Go(func() {
		if drifted = f.hasDrifted(values); drifted {
			cancel()
		}
	})
	f.ctx = ctx
	err = f.replay()
	looking.Wait()
	f.ctx = outer
	return drifted, err
}

// judgeReplay reports whether one with that result has made a factor, which may have the accepted growth.
func (f *Factorizer[T]) judgeReplay(err error, accepted float64) bool {
	if !f.isValid(err) {
		return false
	}
	if tolerance, doubt := f.tolerance(nil); doubt && (f.reserveProbe() != nil || f.growth(nil) > max(tolerance, accepted)) {
		return false
	}
	f.last.valid = float64(f.Added) <= 2*float64(f.last.added)+pileShare*f.flops
	return true
}
