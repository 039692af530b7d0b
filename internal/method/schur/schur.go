// Package schur holds the steps by which a partial factorization differs from a whole one.
package schur

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/ordering"
)

// Order moves a set of distinct rows to the end of an ordering, where its separators still separate. If it is free to,
// it also tries minimum degree, which sees what the set costs, and returns the cheaper.
func Order(ctx context.Context, o *ordering.Ordering, set []int, free bool, threads int) (*ordering.Ordering, error) {
	p, class := (*symbolic.Ordered)(o).Pattern(), make([]int, o.Len())
	for _, row := range set {
		class[row] = 1
	}
	perm := o.Permutation()
	if !slices.ContainsFunc(perm[:len(perm)-len(set)], func(row int) bool { return class[row] == 1 }) {
		return o, nil
	}
	perm = append(slices.DeleteFunc(perm, func(row int) bool { return class[row] == 1 }), set...)
	moved, err := ordering.Order(ctx, p, ordering.WithThreads(threads), ordering.WithPermutation(perm))
	if err != nil || !free {
		return moved, err
	}
	flops := func(o *ordering.Ordering) float64 { return (*symbolic.Ordered)(o).Elimination().Keep(len(set)).Flops }
	constrained, err := ordering.Order(ctx, p, ordering.WithThreads(threads), ordering.WithClasses(class))
	if err != nil || flops(constrained) < flops(moved) {
		return constrained, err
	}
	return moved, nil
}

// take copies the complement from the kept rows of a store, whose k-th is row place[k] of dst, and reports whether it is
// finite. It leaves the identity there, so that a forward sweep reduces a right-hand side and a backward one expands.
func take[T scalar.Number](dst crs.Dense[T], store *supernodal.Store[T], place []int) (finite bool) {
	if len(place) == 0 {
		return true
	}
	root, conjugates := int32(store.Len()-1), scalar.IsComplex[T]()
	var zero T
	for _, p := range store.PanelsOf(root) {
		places := place[p.First-store.First[root]:]
		for j, column := range places {
			for i, row := range places[:min(j+1, int(p.K))] {
				entry := store.At(&p, i, j)
				x, mirrored := *entry, *entry
				zero, *entry = zero+x*0, 0
				if i == j {
					x, *entry = scalar.FromReal[T](scalar.Re(x)), 1
				} else if conjugates {
					mirrored = scalar.Conj(x)
				}
				dst.Data[column*dst.Stride+row] = mirrored
				dst.Data[row*dst.Stride+column] = x
			}
		}
	}
	return zero == 0
}
