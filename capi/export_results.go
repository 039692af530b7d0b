package main

// This file has the exports that tell what a factor or an analysis knows.

// #include "host.h"
import "C"

import (
	"unsafe"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/perf"
)

// describe gives the JSON that body makes of a handle.
func describe[H, V any](t *C.host_thread, id uintptr, out **C.char, body func(*call, H) (V, error)) int32 {
	return on(t, id, func(c *call, h H) error {
		value, err := body(c, h)
		if err != nil {
			return err
		}
		return c.giveJSON(out, value)
	})
}

//export goAnalysisSummary
func goAnalysisSummary(t *C.host_thread, id uintptr, out **C.char) int32 {
	return describe(t, id, out, func(_ *call, s *tacho.Analysis) (object, error) {
		nnz, flops := s.Counts()
		phases, err := phasesJSON(s.Phases(), nil)
		return object{"nnz_l": nnz, "flops": flops, "phases": phases}, err
	})
}

//export goAnalysisPermutation
func goAnalysisPermutation(t *C.host_thread, id uintptr, rows unsafe.Pointer) int32 {
	return on(t, id, func(_ *call, s *tacho.Analysis) error { return store("rows", rows, s.Permutation()...) })
}

//export goShape
func goShape(t *C.host_thread, id uintptr, rows, cols *C.int64_t, code *C.int) int32 {
	return on(t, id, func(_ *call, f anyFactor) error {
		m, n, c := f.shape()
		storeUnlessNull(rows, C.int64_t(m))
		storeUnlessNull(cols, C.int64_t(n))
		storeUnlessNull(code, C.int(c))
		return nil
	})
}

func storeUnlessNull[E any](place *E, value E) {
	if place != nil {
		*place = value
	}
}

//export goSummary
func goSummary(t *C.host_thread, id uintptr, out **C.char) int32 {
	return describe(t, id, out, func(_ *call, f anyFactor) (object, error) {
		s, err := f.summary()
		return summaryJSON(s), err
	})
}

//export goWarnings
func goWarnings(t *C.host_thread, id uintptr, out **C.char) int32 {
	return describe(t, id, out, func(_ *call, f anyFactor) ([]factor.Warning, error) {
		s, err := f.summary()
		return list(s.Warnings), err
	})
}

//export goPhases
func goPhases(t *C.host_thread, id uintptr, withModel int32, out **C.char) int32 {
	return describe(t, id, out, func(c *call, f solver) (_ []object, err error) {
		var m *perf.Model
		if withModel != 0 {
			if m, err = f.model(c); err != nil {
				return nil, err
			}
		}
		return phasesJSON(f.phases(), m)
	})
}

//export goAdvice
func goAdvice(t *C.host_thread, id uintptr, out **C.char) int32 {
	return describe(t, id, out, func(c *call, f solver) ([]factor.Advice, error) {
		m, err := f.model(c)
		if err != nil {
			return nil, err
		}
		advice, err := f.advice(c, m)
		return list(advice), err
	})
}

//export goCondition
func goCondition(t *C.host_thread, id uintptr, out unsafe.Pointer) int32 {
	return on(t, id, func(c *call, f solver) error {
		condition, err := f.condition(c)
		if err != nil {
			return err
		}
		return store("condition", out, condition)
	})
}

//export goInverseDiagonal
func goInverseDiagonal(t *C.host_thread, id uintptr, n int, diagonal unsafe.Pointer) int32 {
	return on(t, id, func(c *call, f solver) error {
		return f.inverseDiagonal(c, form{rowMajor: true, cols: 1}.block("the diagonal", diagonal, n))
	})
}

// extract makes a handle of the arrays that body takes from a factor.
func extract(t *C.host_thread, out *uintptr, id uintptr, body func(*call, solver) (arrays, error)) int32 {
	return on(t, id, func(c *call, f solver) error { return give(out, func() (arrays, error) { return body(c, f) }) })
}

//export goFactoredMatrix
func goFactoredMatrix(t *C.host_thread, out *uintptr, id uintptr) int32 {
	return extract(t, out, id, func(_ *call, f solver) (arrays, error) { return f.matrix() })
}

//export goNullSpace
func goNullSpace(t *C.host_thread, out *uintptr, id uintptr) int32 {
	return extract(t, out, id, func(_ *call, f solver) (arrays, error) { return f.nullSpace() })
}

//export goLUParts
func goLUParts(t *C.host_thread, out *uintptr, id uintptr) int32 {
	return extract(t, out, id, func(_ *call, f solver) (arrays, error) { return f.luParts() })
}

//export goSelectedInverse
func goSelectedInverse(t *C.host_thread, out *uintptr, id, where uintptr) int32 {
	return extract(t, out, id, func(c *call, f solver) (arrays, error) {
		if where == 0 {
			return f.selectedInverse(c, nil)
		}
		m, err := lookup[matrix](where)
		if err != nil {
			return nil, err
		}
		return f.selectedInverse(c, m.pattern())
	})
}

//export goArraysBytes
func goArraysBytes(t *C.host_thread, id uintptr, name *C.char, out unsafe.Pointer) int32 {
	return on(t, id, func(_ *call, r arrays) error {
		array, err := r.named(C.GoString(name))
		if err != nil {
			return err
		}
		return store("bytes", out, len(array))
	})
}

//export goArraysCopy
func goArraysCopy(t *C.host_thread, id uintptr, name *C.char, buffer unsafe.Pointer) int32 {
	return on(t, id, func(_ *call, r arrays) error {
		array, err := r.named(C.GoString(name))
		if err != nil {
			return err
		}
		return store("buffer", buffer, array...)
	})
}
