package trisolve

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
)

// A Supernodal solves with one half of a Cholesky factorization P A P' = U'U. A cholesky.Factor returns it.
//
// Its matrix is G = P'UP, which is U in the numbering of A: so A = G'G, and no vector needs permuting.
// If z is standard normal, then inv(G) z is normal with covariance inv(A).
//
// It is a view: it follows the factor through refactorizations, and has its errors. It is safe for concurrent use.
type Supernodal[T crs.Scalar] supernodal.Sweeper[T]

// Solve sets x = inv(G) b. The two may overlap.
func (g *Supernodal[T]) Solve(x, b []T) error {
	return g.SolveMany(context.Background(), vectors.Vector(x), vectors.Vector(b))
}

// SolveTransposed sets x = inv(G') b, where ' is the conjugate transpose. The two may overlap.
func (g *Supernodal[T]) SolveTransposed(x, b []T) error {
	return g.SolveTransposedMany(context.Background(), vectors.Vector(x), vectors.Vector(b))
}

// SolveMany is [Supernodal.Solve] for each column of B.
func (g *Supernodal[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return (*supernodal.Sweeper[T])(g).Sweep(ctx, x, b, supernodal.Backward)
}

// SolveTransposedMany is [Supernodal.SolveTransposed] for each column of B.
func (g *Supernodal[T]) SolveTransposedMany(ctx context.Context, x, b crs.Dense[T]) error {
	return (*supernodal.Sweeper[T])(g).Sweep(ctx, x, b, supernodal.Forward)
}
