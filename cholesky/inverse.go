package cholesky

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/method/selinv"
)

// A SelectedInverse is the entries of inv(A) on the pattern of the factor and its transpose, which includes the pattern
// of A: the marginal covariances of a Gaussian whose precision matrix is A. Indices are in the caller's numbering.
//
// It takes as much memory as the factor, and keeps its values through a refactorization until [SelectedInverse.Update].
// Its methods are safe for concurrent use.
type SelectedInverse[T crs.Scalar] opaqueInverse[T]

type opaqueInverse[T crs.Scalar] = selinv.Selected[T]

// SelectedInverse computes the selected inverse, in two to three times the time of a factorization.
// It gives a [*crs.LimitError] past the factor's [WithMaxMemory], and [ErrOverflow] for an entry that is not finite.
func (f *Factor[T]) SelectedInverse(ctx context.Context) (*SelectedInverse[T], error) {
	z, err := f.cycle.SelectInverse(ctx)
	return (*SelectedInverse[T])(z), err
}

// InverseDiagonal returns the diagonal of inv(A), with the same bits as [Factor.SelectedInverse]. It stores the inverse
// only on the top of the tree, and only during the call.
func (f *Factor[T]) InverseDiagonal(ctx context.Context) ([]T, error) {
	return f.cycle.InvertDiagonal(ctx)
}

func (z *SelectedInverse[T]) inner() *selinv.Selected[T] { return (*selinv.Selected[T])(z) }

// Update inverts the factor as it is now, in the same storage. After an error the other methods return it, until a
// later call succeeds.
func (z *SelectedInverse[T]) Update(ctx context.Context) error { return z.inner().Update(ctx) }

// Diagonal returns a copy of the diagonal.
func (z *SelectedInverse[T]) Diagonal() ([]T, error) { return z.inner().Diagonal() }

// At returns entry (i, j) of inv(A), or a [*NotSelectedError], in logarithmic time.
func (z *SelectedInverse[T]) At(i, j int) (T, error) { return z.inner().At(i, j) }

// On returns the entries of inv(A) at the positions of p, such as A's own pattern, or a [*NotSelectedError].
func (z *SelectedInverse[T]) On(p *crs.Pattern) (*crs.Matrix[T], error) { return z.inner().On(p) }

// Lower returns a copy of every selected entry on or under the diagonal.
func (z *SelectedInverse[T]) Lower() (*crs.Matrix[T], error) { return z.inner().Lower() }
