package ranks

// Between two calls of [World.Lead] all ranks are equals, and each must get the same error and the same results.

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A fault is an error on its way to other ranks, with whichever of the known causes it has.
type fault struct {
	Message string
	Is      []bool // of the sentinels

	Shape               *crs.ShapeError
	NotSquare           *crs.NotSquareError
	NotSymmetric        *crs.NotSymmetricError
	NotFinite           *crs.NotFiniteError
	Limit               *crs.LimitError
	Pattern             *factor.PatternError
	Singular            *factor.SingularError
	NotPositiveDefinite *factor.NotPositiveDefiniteError
	NotQuasiDefinite    *factor.NotQuasiDefiniteError
	Accuracy            *factor.AccuracyError
	Inconsistent        *factor.InconsistentError
	Option              *tacho.OptionError
}

func sentinels() []error {
	return []error{factor.ErrNotFactored, factor.ErrClosed, factor.ErrOverflow, factor.ErrFactorOverflow, errors.ErrUnsupported, context.Canceled, context.DeadlineExceeded}
}

// match sets a cause from an error, and appends it to the causes if it is set.
func match[E any, P interface {
	*E
	error
}](causes []error, cause *P, err error) []error {
	if errors.As(err, cause); *cause != nil {
		return append(causes, *cause)
	}
	return causes
}

// causes takes them from an error, unless that is nil, and lists them.
func (f *fault) causes(err error) (list []error) {
	for i, sentinel := range sentinels() {
		if err != nil {
			f.Is = append(f.Is, errors.Is(err, sentinel))
		}
		if f.Is[i] {
			list = append(list, sentinel)
		}
	}
	list = match(match(match(match(match(list, &f.Shape, err), &f.NotSquare, err), &f.NotSymmetric, err), &f.NotFinite, err), &f.Limit, err)
	list = match(match(list, &f.Inconsistent, err), &f.Option, err)
	return match(match(match(match(match(list, &f.Pattern, err), &f.Singular, err), &f.NotPositiveDefinite, err), &f.NotQuasiDefinite, err), &f.Accuracy, err)
}

func (f *fault) Error() string   { return f.Message }
func (f *fault) Unwrap() []error { return f.causes(nil) }

// Agree gives all ranks the error of the first that has one, or that of the network.
func Agree(link *message.Link, own error) error {
	first, err := message.FirstFailure(link, own != nil)
	if err != nil || first < 0 {
		return err
	}
	f := new(fault)
	if link.Rank() == first {
		if first > 0 {
			own = fmt.Errorf("on rank %d: %w", first, own)
		}
		f.Message = own.Error()
		f.causes(own)
	}
	if err := Tell(link, first, f); err != nil {
		return err
	}
	return f
}

type refusalKey struct{}

// Refusing returns the context of a call whose arguments the caller has found wrong. The other ranks wait in that call, so
// it is still made, and gives all of them the error.
func Refusing(ctx context.Context, err error) context.Context {
	return context.WithValue(ctx, refusalKey{}, err)
}

// Refusal returns the error of [Refusing], or nil.
func Refusal(ctx context.Context) error {
	err, _ := ctx.Value(refusalKey{}).(error)
	return err
}

// Tell copies the exported fields of one rank's value to the zero value of all others.
func Tell[V any](link *message.Link, from int, value *V) error {
	var text bytes.Buffer
	if link.Rank() == from {
		_ = gob.NewEncoder(&text).Encode(value) // after which the others fail to decode
	}
	data, _, _ := message.Join(link, text.Bytes()) // the link keeps its error
	if err := message.BroadcastSlice(link, &data); err != nil || link.Rank() == from {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}
