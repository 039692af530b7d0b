package main

import (
	"context"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/gemm"
)

func newTrsmCommand(a *app) *cobra.Command {
	flags := new(sweepFlags)
	command := &cobra.Command{
		Use:     "trsm",
		Short:   "Time dense triangular solves over a range of sizes",
		Long:    "Time B = inv(U') B, where U is m x m and upper triangular and B has k columns, serially and by blocks.\nIt counts mmk flops.",
		Example: "  tacho trsm --mmin 1400 --mmax 1400 --check",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if flags.trans != "n" && flags.trans != "t" {
				return usageErrorf("--trans is %q; expected n or t", flags.trans)
			}
			return a.sweep(command, flags, func(m, k int) *denseCase { return trsmCase(m, k, flags.trans) })
		},
	}
	flags.add(command, "the columns of B", "t", "solve with U or with its transpose: `n|t`")
	return command
}

func trsmCase(m, k int, trans string) *denseCase {
	u, out := newSweepOperand(m, m, trans[0], 1), randomDense(m, k, 2)
	for i := range m {
		u.stored.Data[i*m+i] = float64(m + 1)
	}
	return &denseCase{m: m, n: m, k: k, flops: float64(m) * float64(m) * float64(k), start: randomDense(m, k, 2), out: out, restart: true,
		operands: []sweepOperand{u},
		run: func(ctx context.Context, e *gemm.Engine[float64]) error {
			return e.TRSM(ctx, out, 1, gemm.Left, gemm.Triangular[float64]{Operand: u.operand, Stored: crs.Upper})
		},
		reference: func(b blas64.General) {
			blas64.Trsm(blas.Left, u.trans, 1, blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: m, Stride: m, Data: u.stored.Data}, b)
		},
	}
}
