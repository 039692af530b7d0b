package main

// This file has the exports that make and change handles.

// #include "host.h"
import "C"

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"unsafe"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/cholesky"
)

//export goFree
func goFree(id uintptr) { free(id) }

//export goMatrixNew
func goMatrixNew(t *C.host_thread, out *uintptr, format int32, rows, cols int, starts, indices, values unsafe.Pointer) int32 {
	const types = C.TACHO_FLOAT | C.TACHO_COMPLEX_DOUBLE
	return run(t, func(*call) error {
		if format&^(types|C.TACHO_CSC|C.TACHO_INT64|C.TACHO_BASE1) != 0 {
			return fmt.Errorf("the format %d is unknown", format)
		}
		h := hostMatrix{rows: rows, cols: cols, base: int(format&C.TACHO_BASE1) / C.TACHO_BASE1,
			byColumns: format&C.TACHO_CSC != 0, wide: format&C.TACHO_INT64 != 0, starts: starts, indices: indices, values: values}
		return give(out, func() (matrix, error) { return scalarTypes[format&types].newMatrix(h) })
	})
}

//export goOptionsNew
func goOptionsNew(t *C.host_thread, out *uintptr) int32 {
	return run(t, func(*call) error {
		return give(out, func() (*tacho.Options, error) { return new(tacho.Options), nil })
	})
}

//export goOptionsSet
func goOptionsSet(t *C.host_thread, id uintptr, name, value *C.char) int32 {
	return on(t, id, func(_ *call, o *tacho.Options) error { return set(o, textOptions, C.GoString(name), C.GoString(value)) })
}

//export goOptionsSetIntegers
func goOptionsSetIntegers(t *C.host_thread, id uintptr, name *C.char, count int, values unsafe.Pointer) int32 {
	return setList(t, id, integerOptions, C.GoString(name), count, values)
}

//export goOptionsSetReals
func goOptionsSetReals(t *C.host_thread, id uintptr, name *C.char, count int, values unsafe.Pointer) int32 {
	return setList(t, id, realOptions, C.GoString(name), count, values)
}

func setList[E int | float64](t *C.host_thread, id uintptr, setters map[string]setter[[]E], name string, count int, values unsafe.Pointer) int32 {
	return on(t, id, func(_ *call, o *tacho.Options) error {
		own, err := clone[E](name, values, count)
		if err != nil {
			return err
		}
		return set(o, setters, name, own)
	})
}

//export goOptionsSetAnalysis
func goOptionsSetAnalysis(t *C.host_thread, id, analysis uintptr) int32 {
	return on(t, id, func(_ *call, o *tacho.Options) error {
		s, err := lookup[*tacho.Analysis](analysis)
		if err == nil {
			o.Analysis = s
		}
		return err
	})
}

// create makes a handle under options.
func create[H any](t *C.host_thread, out *uintptr, options uintptr, body func(*call, *tacho.Options) (H, error)) int32 {
	return run(t, func(c *call) error {
		o, err := optionsOf(options)
		if err != nil {
			return err
		}
		return give(out, func() (H, error) { return body(c, o) })
	})
}

// createFrom makes one of a matrix.
func createFrom[H any](t *C.host_thread, out *uintptr, a, options uintptr, body func(*call, matrix, *tacho.Options) (H, error)) int32 {
	return create(t, out, options, func(c *call, o *tacho.Options) (none H, _ error) {
		m, err := lookup[matrix](a)
		if err != nil {
			return none, err
		}
		return body(c, m, o)
	})
}

//export goAnalyze
func goAnalyze(t *C.host_thread, out *uintptr, a, options uintptr) int32 {
	return createFrom(t, out, a, options, func(c *call, m matrix, o *tacho.Options) (*tacho.Analysis, error) {
		return tacho.Analyze(c, m.pattern(), o)
	})
}

//export goFactorize
func goFactorize(t *C.host_thread, out *uintptr, a, options uintptr) int32 {
	return createFrom(t, out, a, options, func(c *call, m matrix, o *tacho.Options) (solver, error) { return m.factorize(c, o) })
}

//export goFactorizeSchur
func goFactorizeSchur(t *C.host_thread, out *uintptr, a uintptr, count int, rows unsafe.Pointer, options uintptr) int32 {
	return createFrom(t, out, a, options, func(c *call, m matrix, o *tacho.Options) (schur, error) {
		own, err := clone[int]("rows", rows, count)
		if err != nil {
			return nil, err
		}
		return m.factorizeSchur(c, own, o)
	})
}

//export goFactorizeMPI
func goFactorizeMPI(t *C.host_thread, out *uintptr, communicator int32, a, options uintptr) int32 {
	return run(t, func(c *call) error {
		m, err := lookup[matrix](a)
		o, optionsErr := optionsOf(options)
		if out == nil {
			err = errNoPlace
		}
		if err = cmp.Or(err, optionsErr); err != nil {
			return refuseJoin(c, int(communicator), err)
		}
		return give(out, func() (anyFactor, error) { return m.join(c, int(communicator), o) })
	})
}

// changeBy is [on] for a factor and a matrix.
func changeBy[F anyFactor](t *C.host_thread, id, a uintptr, body func(*call, F, matrix) error) int32 {
	return on(t, id, func(c *call, f F) error {
		m, err := lookup[matrix](a)
		if err != nil {
			return err
		}
		return body(c, f, m)
	})
}

//export goRefactorize
func goRefactorize(t *C.host_thread, id, a uintptr) int32 {
	return on(t, id, func(c *call, f anyFactor) error {
		m, err := lookup[matrix](a)
		if err == nil {
			return f.refactorize(c, m)
		}
		if j, waitedFor := f.(joined); waitedFor {
			return j.refuseRefactorize(c, err)
		}
		return err
	})
}

//export goRefactorizeRows
func goRefactorizeRows(t *C.host_thread, id, a uintptr, count int, rows unsafe.Pointer) int32 {
	return changeBy(t, id, a, func(c *call, f solver, m matrix) error {
		own, err := clone[int]("rows", rows, count)
		if err != nil {
			return err
		}
		return f.refactorizeRows(c, m, own)
	})
}

//export goUpdate
func goUpdate(t *C.host_thread, id, w uintptr) int32 {
	return changeBy(t, id, w, func(c *call, f solver, m matrix) error { return f.update(c, m) })
}

//export goDowndate
func goDowndate(t *C.host_thread, id, w uintptr) int32 {
	return changeBy(t, id, w, func(c *call, f solver, m matrix) error { return f.downdate(c, m) })
}

//export goSetFit
func goSetFit(t *C.host_thread, id uintptr, weights unsafe.Pointer, damping float64) int32 {
	return on(t, id, func(_ *call, f solver) error { return f.setFit(weights, damping) })
}

//export goSave
func goSave(t *C.host_thread, id uintptr, path *C.char) int32 {
	return on(t, id, func(c *call, f solver) error { return cholesky.SaveFile(c, C.GoString(path), f) })
}

//export goLoad
func goLoad(t *C.host_thread, out *uintptr, path *C.char, options uintptr) int32 {
	return create(t, out, options, func(c *call, o *tacho.Options) (solver, error) {
		file, err := os.Open(C.GoString(path))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		f, err := load(c, file, o)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		return f, nil
	})
}

//export goSerialize
func goSerialize(t *C.host_thread, out *uintptr, id uintptr) int32 {
	return extract(t, out, id, func(c *call, f solver) (arrays, error) {
		var saved bytes.Buffer
		err := f.Save(c, &saved)
		return arrays{"bytes": saved.Bytes()}, err
	})
}

//export goDeserialize
func goDeserialize(t *C.host_thread, out *uintptr, count int, data unsafe.Pointer, options uintptr) int32 {
	return create(t, out, options, func(c *call, o *tacho.Options) (solver, error) {
		saved, err := view[byte]("bytes", data, count)
		if err != nil {
			return nil, err
		}
		return load(c, bytes.NewReader(saved), o)
	})
}
