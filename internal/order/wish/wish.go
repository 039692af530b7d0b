// Package wish has the options of package ordering that only this module's methods give.
package wish

import "context"

// A List is what a method asks of an ordering, beside little fill. The configuration of package ordering embeds it.
type List struct {
	Partner, Last []int
}

func (l *List) list() *List { return l }

type holder interface{ list() *List }

// Pairs returns the ordering.Option that has Auto, ND and AMD eliminate each row i right beside the row partner[i], unless
// that is negative, and a factor keep the two in one front if they are coupled: as a 2 x 2 pivot needs. Partners name each
// other. The other methods, and constraints, ignore it.
func Pairs[Option ~func(H), H holder](partner []int) Option {
	return func(h H) { h.list().Partner = partner }
}

// Last returns the ordering.Option that moves some rows to the end of whatever order the other options give, in which the
// separators still separate. A factor keeps them in fronts of their own, which can be factored again alone.
// The block tree becomes one block.
func Last[Option ~func(H), H holder](rows []int) Option {
	return func(h H) { h.list().Last = rows }
}

type acceleratedKey struct{}

// Accelerated returns the context of orderings for a GPU. They may lie deep in a method, which need not know of that.
func Accelerated(ctx context.Context) context.Context {
	return context.WithValue(ctx, acceleratedKey{}, true)
}

// Speedup returns about how much faster than a few cores the factorization will do its arithmetic.
func Speedup(ctx context.Context) float64 {
	if ctx.Value(acceleratedKey{}) != nil {
		return 200
	}
	return 1
}
