//go:build static

package main

import (
	"context"
	"errors"

	"github.com/tacho-solver/tacho/crs"
)

var errNoCUDA = errors.New("this build cannot load libcuda: build tacho without the tag static")

type gpuState struct{ device deviceKind }

func (*app) withOpenGPU(func() error) error { return errNoCUDA }

func cholOnGPU[T crs.Scalar](context.Context, *job[T]) error { return errNoCUDA }

func (*app) sweepOnGPU(context.Context, string, *sweepFlags, func(m, k int) *denseCase) error {
	return errNoCUDA
}

func perfOnGPU(string) perfKernel { return func(context.Context, *perfRun) error { return errNoCUDA } }
