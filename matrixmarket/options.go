package matrixmarket

import (
	"context"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
)

// An Option changes how a file is read or written. One that does not apply to a call is ignored.
type Option func(*config)

type config struct {
	ctx               context.Context
	threads           int
	triangle, trusted crs.Triangle
	comment           string
	format            Format
	field             Field
	symmetry          Symmetry
}

func (c *config) apply(options []Option) error {
	for _, option := range options {
		if option != nil {
			option(c)
		}
	}
	if c.ctx == nil {
		c.ctx = context.Background()
	}
	for _, t := range []crs.Triangle{c.triangle, c.trusted} {
		if t != 0 && t != crs.Lower && t != crs.Upper {
			return fmt.Errorf("matrixmarket: %v is neither lower nor upper", t)
		}
	}
	return nil
}

// WithContext makes the call stop soon after ctx ends.
func WithContext(ctx context.Context) Option { return func(c *config) { c.ctx = ctx } }

// WithThreads sets the number of threads. The default, zero, means GOMAXPROCS.
func WithThreads(n int) Option { return func(c *config) { c.threads = n } }

// WithTriangle makes a read return only triangle t of the matrix, with the diagonal. A symmetric file gives it in full
// whichever side it stores, and the mirror image is never built. [crs.Upper] is the faster for the usual file,
// which lists the lower triangle by columns.
//
// In a write with a symmetry other than [General], it says that triangle t defines the matrix; the other is ignored.
func WithTriangle(t crs.Triangle) Option { return func(c *config) { c.triangle = t } }

// WithTrustedTriangle settles a file that declares a symmetry and yet stores both (i, j) and (j, i), which is otherwise
// an error: the entries that it stores in triangle t are used, and the others ignored. Other files are not affected.
func WithTrustedTriangle(t crs.Triangle) Option { return func(c *config) { c.trusted = t } }

// WithComment makes a write put each line of text in a comment after the banner.
// Control characters become spaces.
func WithComment(text string) Option { return func(c *config) { c.comment = text } }

// WithFormat makes a write use [Coordinate] or [Array]. The default is the first for a sparse matrix, and the second
// for a dense one, which also takes [NumPy]. With [Columns], [Open] and [NewReader] name the plain form when they recognize no format.
func WithFormat(f Format) Option { return func(c *config) { c.format = f } }

// WithField sets the field of a write. The default is [Real] or [Complex], as the matrix is.
// Values that the field cannot hold are an error, except that [Pattern] leaves them all out.
func WithField(f Field) Option { return func(c *config) { c.field = f } }

// WithSymmetry makes a write store one triangle. It is an error if the matrix does not have the symmetry exactly.
// The default is [General].
func WithSymmetry(s Symmetry) Option { return func(c *config) { c.symmetry = s } }
