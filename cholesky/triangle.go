package cholesky

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/trisolve"
)

// Triangular returns the solves with U or U' alone, which sample from a Gaussian and whiten a residual.
func (f *Factor[T]) Triangular() *trisolve.Supernodal[T] {
	return (*trisolve.Supernodal[T])(supernodal.NewSweeper(f.sweep))
}

// U returns a copy of U in P A P' = U'U, where P is [Factor.Permutation]. The pattern depends on the analysis alone:
// it includes the zeros that supernodes store, and so is somewhat larger than [Analysis.NNZ].
func (f *Factor[T]) U() (u *crs.Matrix[T], err error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.system.Matrix == nil {
		return nil, ErrNotFactored
	}
	if u, err = compressedRows(f.solver.Store, f.solver.Columns(), 1, (*supernodal.Store[T]).Rows); err != nil {
		return nil, err
	}
	start, _ := u.Pattern().Arrays()
	for _, p := range start[:len(start)-1] {
		u.Values()[p] = 1 / u.Values()[p]
	}
	return u, nil
}

// compressedRows copies a store to a matrix, if there is memory for the given number of such.
func compressedRows[T crs.Scalar](store *supernodal.Store[T], later []int32, copies int64, rows func(*supernodal.Store[T], []int32) ([]int, []int, []T)) (*crs.Matrix[T], error) {
	if err := new(config).checkMemory("the copy in compressed rows", copies*int64(store.Entries())*int64(8+scalar.Size[T]())); err != nil {
		return nil, err
	}
	start, columns, values := rows(store, later)
	return crs.New(len(store.Perm), len(store.Perm), start, columns, values)
}
