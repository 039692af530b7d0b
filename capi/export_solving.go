package main

// This file has the exports that take right-hand sides.

// #include "host.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
)

// A form is how the dense matrices of one call are laid out, and how the matrix is read.
type form struct {
	op       crs.Op
	rowMajor bool
	cols     int
}

func (f form) block(name string, data unsafe.Pointer, ld int) block {
	return block{name, data, f.cols, ld, f.rowMajor}
}

// Whether a call may transpose.
const plainOnly, anyOp = C.TACHO_PLAIN, C.TACHO_ADJOINT

// onBlocks is [on] for a call with dense matrices.
func onBlocks[H any](t *C.host_thread, id uintptr, how, lastOp int32, nrhs int, body func(*call, H, form) error) int32 {
	return on(t, id, func(c *call, h H) error {
		op := how &^ C.TACHO_ROW_MAJOR
		if op >= 0 && op <= lastOp {
			return body(c, h, form{crs.Op(op), how != op, nrhs})
		}
		err := fmt.Errorf("this call does not take the flags %d", how)
		if j, waitedFor := any(h).(joined); waitedFor {
			return j.refuseSolve(c, err)
		}
		return err
	})
}

//export goSolve
func goSolve(t *C.host_thread, id uintptr, how int32, nrhs int, b unsafe.Pointer, ldb int, x unsafe.Pointer, ldx int) int32 {
	return onBlocks(t, id, how, anyOp, nrhs, func(c *call, f inverter, as form) error {
		return f.solve(c, as.block("x", x, ldx), as.block("b", b, ldb), as.op)
	})
}

//export goSolveSparse
func goSolveSparse(t *C.host_thread, id uintptr, layout int32, nrhs int, b unsafe.Pointer, bCount int, bRows, x unsafe.Pointer, xCount int, xRows unsafe.Pointer) int32 {
	return onBlocks(t, id, layout, plainOnly, nrhs, func(c *call, f solver, as form) (err error) {
		var given, wanted []int
		if bRows != nil {
			given, err = clone[int]("b_rows", bRows, bCount)
		}
		if xRows != nil && err == nil {
			wanted, err = clone[int]("x_rows", xRows, xCount)
		}
		if err != nil {
			return err
		}
		return f.solveSparse(c, as.block("x", x, xCount), wanted, as.block("b", b, bCount), given)
	})
}

//export goSolveTriangle
func goSolveTriangle(t *C.host_thread, id uintptr, how int32, nrhs int, b unsafe.Pointer, ldb int, x unsafe.Pointer, ldx int) int32 {
	return onBlocks(t, id, how, anyOp, nrhs, func(c *call, f solver, as form) error {
		return f.solveTriangle(c, as.block("x", x, ldx), as.block("b", b, ldb), as.op)
	})
}

//export goSolveOnce
func goSolveOnce(t *C.host_thread, a, options uintptr, layout int32, nrhs int, b unsafe.Pointer, ldb int, x unsafe.Pointer, ldx int, out **C.char) int32 {
	return onBlocks(t, a, layout, plainOnly, nrhs, func(c *call, m matrix, as form) error {
		o, err := optionsOf(options)
		if err != nil {
			return err
		}
		warnings, err := m.solveOnce(c, as.block("x", x, ldx), as.block("b", b, ldb), o)
		if releaseLater(); err != nil {
			return err
		}
		return c.giveJSON(out, list(warnings))
	})
}

//export goRefine
func goRefine(t *C.host_thread, id uintptr, steps, layout int32, nrhs int, b unsafe.Pointer, ldb int, x unsafe.Pointer, ldx int, out **C.char) int32 {
	return onBlocks(t, id, layout, plainOnly, nrhs, func(c *call, f solver, as form) error {
		r, err := f.refine(c, as.block("x", x, ldx), as.block("b", b, ldb), int(steps))
		if err != nil {
			return err
		}
		return c.giveJSON(out, refinementJSON(r))
	})
}

//export goSchurComplement
func goSchurComplement(t *C.host_thread, id uintptr, layout int32, s unsafe.Pointer, lds int) int32 {
	return onBlocks(t, id, layout, plainOnly, 0, func(_ *call, f schur, as form) error { return f.complement(as.block("s", s, lds)) })
}

//export goSchurReduce
func goSchurReduce(t *C.host_thread, id uintptr, layout int32, nrhs int, b unsafe.Pointer, ldb int, g unsafe.Pointer, ldg int) int32 {
	return onBlocks(t, id, layout, plainOnly, nrhs, func(c *call, f schur, as form) error {
		return f.reduce(c, as.block("g", g, ldg), as.block("b", b, ldb))
	})
}

//export goSchurExpand
func goSchurExpand(t *C.host_thread, id uintptr, layout int32, nrhs int, b unsafe.Pointer, ldb int, x2 unsafe.Pointer, ldx2 int, x unsafe.Pointer, ldx int) int32 {
	return onBlocks(t, id, layout, plainOnly, nrhs, func(c *call, f schur, as form) error {
		return f.expand(c, as.block("x", x, ldx), as.block("x2", x2, ldx2), as.block("b", b, ldb))
	})
}
