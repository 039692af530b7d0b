package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/job"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/measure/rewrite"
)

type convertResult struct {
	genResult
	Bytes        int64   `json:"bytes,omitempty"`
	ReadSeconds  float64 `json:"read_seconds"`
	WriteSeconds float64 `json:"write_seconds"`
}

func newConvertCommand(a *app) *cobra.Command {
	steps := rewrite.Steps{Warnf: a.warnf}
	command := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Rewrite, compress, cut, symmetrize or permute a matrix",
		Long: `Rewrite a matrix as Matrix Market, with its comments and, where they still hold, its field and symmetry.
OUT is compressed if it ends in .gz, .bz2 or .zst; - is standard output.

--symmetrize writes (A + A')/2. With --triangle, or if only one triangle is stored, it mirrors that triangle instead.
The steps run in this order: symmetrize, permute, keep a triangle.`,
		Example: "  tacho convert bcsstk01.rsa bcsstk01.mtx.gz\n  tacho convert a.mtx strict.mtx --triangle upper --offset 1",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("offset") && steps.Triangle == 0 {
				return input.Usagef("--offset needs --triangle")
			}
			ctx, start := command.Context(), time.Now()
			steps.Files = a.opener()
			return steps.Files.With(ctx, args[0], func(in *input.File) error {
				if in.IsComplex() {
					return convert[complex128](ctx, a, steps, in, args[1], start)
				}
				return convert[float64](ctx, a, steps, in, args[1], start)
			})
		},
	}
	flags := command.Flags()
	flags.Var((*triangleFlag)(&steps.Triangle), "triangle", "keep only this triangle")
	flags.IntVar(&steps.Offset, "offset", 0, "the first diagonal of the triangle: 0 keeps the main one, 1 drops it")
	flags.BoolVar(&steps.Symmetrize, "symmetrize", false, "make the matrix symmetric, or Hermitian if it is complex")
	flags.StringVar(&steps.Perm, "perm", "", "permute rows and columns: entry k of `FILE` is the row that becomes the k-th")
	return command
}

func convert[T crs.Scalar](ctx context.Context, a *app, steps rewrite.Steps, in *input.File, out string, start time.Time) error {
	m, err := input.Matrix[T](in, 0, steps.Triangle)
	if err != nil {
		return err
	}
	read := time.Since(start)
	m, banner, err := rewrite.Apply(ctx, steps, in, m)
	if err != nil {
		return err
	}
	start = time.Now()
	if err := job.WriteMatrix(ctx, a.output(), out, m, banner...); err != nil {
		return err
	}
	r := convertResult{genResult: newGenResult(in.Name, out, m.Pattern(), 0), ReadSeconds: read.Seconds(), WriteSeconds: time.Since(start).Seconds()}
	size := ""
	if info, err := os.Stat(out); err == nil && info.Mode().IsRegular() && !job.IsStdout(out) {
		r.Bytes, size = info.Size(), ", "+humanize.Bytes(uint64(info.Size()))
	}
	if a.json {
		return report.WriteJSON(a.resultsWriter(out), r)
	}
	fmt.Fprintf(a.resultsWriter(out), "%s%s\nread %.3f s, write %.3f s\n", r.line(), size, r.ReadSeconds, r.WriteSeconds)
	return nil
}
