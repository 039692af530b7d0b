package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/gemm"
)

func newGemmCommand(a *app) *cobra.Command {
	flags := new(sweepFlags)
	command := &cobra.Command{
		Use:     "gemm",
		Short:   "Time dense matrix products over a range of sizes",
		Long:    "Time C = C - A B, where C is m x m and the inner size is k, serially and by blocks. It counts 2mmk flops.",
		Example: "  tacho gemm --mmin 500 --mmax 2000 --minc 500 --k 72 --check",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !slices.Contains([]string{"nn", "nt", "tn", "tt"}, flags.trans) {
				return usageErrorf("--trans is %q; expected nn, nt, tn or tt", flags.trans)
			}
			return a.sweep(command, flags, func(m, k int) *denseCase { return gemmCase(m, k, flags.trans) })
		},
	}
	flags.add(command, "the inner size", "nn", "whether A and B are stored transposed: `nn|nt|tn|tt`")
	return command
}

// A sweepOperand is a random operand, for tacho and for gonum.
type sweepOperand struct {
	stored  crs.Dense[float64]
	operand gemm.Operand[float64]
	trans   blas.Transpose
}

func newSweepOperand(rows, cols int, trans byte, seed uint64) sweepOperand {
	if trans == 't' {
		stored := randomDense(cols, rows, seed)
		return sweepOperand{stored, gemm.Transposed(stored), blas.Trans}
	}
	stored := randomDense(rows, cols, seed)
	return sweepOperand{stored, gemm.Plain(stored), blas.NoTrans}
}

func gemmCase(m, k int, trans string) *denseCase {
	a, b, out := newSweepOperand(m, k, trans[0], 1), newSweepOperand(k, m, trans[1], 2), randomDense(m, m, 3)
	return &denseCase{m: m, n: m, k: k, flops: 2 * float64(m) * float64(m) * float64(k), start: randomDense(m, m, 3), out: out,
		operands: []sweepOperand{a, b},
		run: func(ctx context.Context, e *gemm.Engine[float64]) error {
			return e.GEMM(ctx, out, -1, a.operand, b.operand, 1)
		},
		reference: func(c blas64.General) { blas64.Gemm(a.trans, b.trans, -1, general(a.stored), general(b.stored), 1, c) },
	}
}
