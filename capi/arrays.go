package main

import (
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// arrays are the content of a tacho_arrays.
type arrays map[string][]byte

func (r arrays) named(name string) ([]byte, error) {
	array, ok := r[name]
	if !ok {
		return nil, fmt.Errorf("there is no array %q; expected one of %s", name, names(r))
	}
	return array, nil
}

// withMatrix adds a sparse matrix to r.
func withMatrix[T crs.Scalar](r arrays, name string, m *crs.Matrix[T]) arrays {
	starts, indices := m.Pattern().Arrays()
	r[name+".starts"], r[name+".indices"], r[name+".values"] = memory.Bytes(starts), memory.Bytes(indices), memory.Bytes(m.Values())
	return r
}
