package nullspace

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

const (
	// firstVectors are more than a rigid body has modes. Their number doubles while all prove null.
	firstVectors = 8
	// iterations leave of an eigenvector the fourth power of the shift over its eigenvalue.
	iterations = 4
)

// Find returns the eigenvectors whose eigenvalues are smaller than the shift, or nil if there are none, and an estimate
// of the least of the others. Solve inverts the matrix plus the shift, and the sets are its components.
func Find[T scalar.Number](ctx context.Context, sets graph.Sets, solve refine.Solver[T], shift float64, maxMemory int64) (_ *Basis[T], least float64, err error) {
	n := len(sets)
	first, members := graph.GroupInto(nil, nil, sets.Leaders(), n)
	b, least := &Basis[T]{x: crs.NewDense[T](n, 0)}, math.Inf(1)
	var open []component
	for k, end := range first[1:] {
		if end > first[k] {
			open = append(open, component{rows: members[first[k]:end]})
		}
	}
	random := rand.New(rand.NewPCG(1, 5))
	for len(open) > 0 {
		lo := b.x.Cols
		if err := b.widen(open, random, maxMemory); err != nil {
			return nil, 0, err
		}
		block, parts := vectors.Columns(b.x, lo, b.x.Cols), make([]T, b.x.Cols)
		for iteration := 1; iteration <= iterations; iteration++ {
			if err := solve(ctx, block, block); err != nil {
				return nil, 0, err
			}
			for k := range open {
				c := &open[k]
				for j := lo; j < min(b.x.Cols, len(c.rows)) && ctx.Err() == nil; j++ {
					switch growth := b.orthonormalize(c.rows, j, parts); {
					case iteration < iterations || c.vectors < j:
					case 2*shift*growth > 1:
						c.vectors++
					default:
						least = min(least, 1/growth)
					}
				}
			}
		}
		open = slices.DeleteFunc(open, func(c component) bool {
			done := c.vectors < b.x.Cols || c.vectors == len(c.rows)
			if done && c.vectors > 0 {
				b.components = append(b.components, c)
			}
			return done
		})
	}
	if len(b.components) == 0 {
		return nil, least, ctx.Err()
	}
	widest := slices.MaxFunc(b.components, func(c, d component) int { return c.vectors - d.vectors })
	b.x = vectors.Clone(vectors.Columns(b.x, 0, widest.vectors))
	return b, least, ctx.Err()
}

// widen adds random vectors to some components.
func (b *Basis[T]) widen(open []component, random *rand.Rand, maxMemory int64) error {
	largest := slices.MaxFunc(open, func(c, d component) int { return len(c.rows) - len(d.rows) })
	old, width := b.x, min(len(largest.rows), max(firstVectors, 2*b.x.Cols))
	if err := engine.CheckMemory("the search for the null space", 3*int64(old.Rows)*int64(width)*int64(scalar.Size[T]()), maxMemory); err != nil {
		return err
	}
	b.x = crs.NewDense[T](old.Rows, width)
	vectors.Copy(b.x, old)
	for _, c := range open {
		for _, i := range c.rows {
			for j := old.Cols; j < min(width, len(c.rows)); j++ {
				b.row(i)[j] = scalar.FromReal[T](2*random.Float64() - 1)
			}
		}
	}
	return nil
}
