package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/ordering"
)

const orderingUsage = "the method, of `auto|nd|amd|rcm|natural`: nd is nested dissection, amd minimum degree, and auto weighs the two"

// orderFlags are the flags of every command that orders a matrix.
type orderFlags struct {
	method, permFile                                string
	treeCut, minBlockSize, pruneCut, factorizations int
	seed                                            uint64

	changed func(flag string) bool
}

func (f *orderFlags) add(command *cobra.Command, defaultMethod ordering.Method) {
	flags := command.Flags()
	f.changed = flags.Changed
	flags.StringVar(&f.method, "ordering", defaultMethod.String(), orderingUsage)
	flags.StringVar(&f.permFile, "perm", "", "eliminate in the order in `FILE`: entry k is the row eliminated k-th, from 1")
	flags.IntVar(&f.treeCut, "treecut", 0, "dissect to max(1, floor(log2 n) - `N`) levels (default: chosen for the matrix)")
	flags.IntVar(&f.minBlockSize, "min-block-size", 0, "make no leaf block under `N` rows")
	flags.IntVar(&f.pruneCut, "prunecut", 0, "merge the lowest `N` levels of the block tree into their ancestors")
	flags.Uint64Var(&f.seed, "seed", 0, "seed the ordering's random choices with `N`")
	flags.IntVar(&f.factorizations, "factorizations", 1, "make the ordering worth `N` factorizations")
	command.MarkFlagsMutuallyExclusive("ordering", "perm")
}

// options returns all but the permutation, or a usage error.
func (f *orderFlags) options(threads int) ([]ordering.Option, error) {
	method, err := ordering.ParseMethod(f.method)
	switch {
	case err != nil:
		return nil, usageErrorf("--ordering: %w", err)
	case min(f.treeCut, f.minBlockSize, f.pruneCut) < 0:
		return nil, usageErrorf("--treecut, --min-block-size and --prunecut take 0 or more")
	case f.factorizations < 1:
		return nil, usageErrorf("--factorizations is %d; expected 1 or more", f.factorizations)
	}
	options := []ordering.Option{ordering.WithThreads(threads), ordering.WithMethod(method), ordering.WithSeed(f.seed),
		ordering.WithFactorizations(f.factorizations), ordering.WithPruneCut(f.pruneCut)}
	if f.changed("treecut") {
		options = append(options, ordering.WithTreeCut(f.treeCut))
	}
	if f.minBlockSize > 0 {
		options = append(options, ordering.WithMinBlockSize(f.minBlockSize))
	}
	return options, nil
}

// order runs the order phase, and sets the keys that it decides.
func (f *orderFlags) order(ctx context.Context, a *app, run *report.Run, p *crs.Pattern, more ...ordering.Option) (o *ordering.Ordering, err error) {
	options, err := f.options(a.threads)
	if err != nil {
		return nil, err
	}
	n, _ := p.Dims()
	if f.permFile != "" {
		if err := run.Extend(ctx, "read", func(ctx context.Context) error {
			perm, err := a.loadPermutation(ctx, f.permFile, n)
			options = append(options, ordering.WithPermutation(perm))
			return err
		}); err != nil {
			return nil, err
		}
	}
	if err := run.Time(ctx, "order", func(ctx context.Context) error {
		o, err = ordering.Order(ctx, p, append(options, more...)...)
		return err
	}); err != nil {
		return nil, err
	}
	run.Count("order", report.OrderWork(n, p.NNZ()))
	run.Ordering, run.NNZL, run.Flops = o.Method().String(), new(o.NNZ()), new(report.Count(o.Flops()))
	return o, nil
}
