package ranks

import (
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// An outcome is how a step ended on one rank, or on all.
type outcome struct {
	Cancelled bool
	Sent      int64 // bytes
	// Columns is the most right-hand sides that a solve can take at once, and Stored the numbers of the factor.
	Columns int
	Stored  int64
	// Its WrongRow also stands for the first pivot of Cholesky's that failed.
	frontal.Report

	Failure           failure
	Rank              int // that met it
	Needed, Available int64
}

// A failure outranks those before it, which it can cause on other ranks.
type failure uint8

const (
	noFailure failure = iota
	overflowed
	delayedTooMuch
	overLimit
)

// sound returns the outcome of a step that met nothing.
func sound() (o outcome) {
	o.WrongRow = -1
	return o
}

// note takes an error of package frontal. Any other is a context's.
func (o *outcome) note(err error) {
	switch limit, isLimit := errors.AsType[*crs.LimitError](err); {
	case isLimit:
		o.Failure, o.Needed, o.Available = overLimit, limit.Needed, limit.Available
	case errors.Is(err, frontal.ErrDelays):
		o.Failure = delayedTooMuch
	case errors.Is(err, frontal.ErrOverflow):
		o.Failure = overflowed
	case err != nil:
		o.Cancelled = true
	}
}

// err undoes note.
func (o *outcome) err() error {
	if o.Failure == overLimit {
		return &crs.LimitError{What: fmt.Sprintf("the part of the factor on rank %d", o.Rank), Needed: o.Needed, Available: o.Available}
	}
	return [...]error{overflowed: frontal.ErrOverflow, delayedTooMuch: frontal.ErrDelays}[o.Failure]
}

func (o *outcome) add(other outcome) {
	o.Cancelled, o.Changed = o.Cancelled || other.Cancelled, o.Changed || other.Changed
	o.Sent, o.Columns, o.Stored = max(o.Sent, other.Sent), min(o.Columns, other.Columns), o.Stored+other.Stored
	o.Delays, o.Zeros, o.Replaced, o.Added = o.Delays+other.Delays, o.Zeros+other.Zeros, o.Replaced+other.Replaced, min(o.Added+other.Added, frontal.MaxFlops)
	if other.WrongRow >= 0 && (o.WrongRow < 0 || other.WrongRow < o.WrongRow) {
		o.WrongRow, o.WrongPivot = other.WrongRow, other.WrongPivot
	}
	if other.Failure > o.Failure {
		o.Failure, o.Rank, o.Needed, o.Available = other.Failure, other.Rank, other.Needed, other.Available
	}
}

// worst returns, on rank 0, the outcome of all ranks. It sets t to what the rank has sent since the step began.
func (r *rank) worst(own outcome, t *Traffic, began message.Traffic) (outcome, error) {
	t.Messages, t.Bytes = r.link.Sent.Messages-began.Messages, r.link.Sent.Bytes-began.Bytes
	own.Sent, own.Rank = t.Bytes, r.link.Rank()
	all, err := message.Gather(r.link, own)
	for rank := 1; rank < len(all) && err == nil; rank++ {
		own.add(all[rank])
	}
	return own, err
}
