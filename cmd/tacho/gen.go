package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/job"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/matrixmarket"
)

type genResult struct {
	jsonHead
	Output string `json:"output"`
	Rows   int    `json:"rows"`
	Cols   int    `json:"cols"`
	NNZ    int    `json:"nnz"`
}

// newGenResult describes a written matrix, of which p holds the given triangle, or all for zero.
func newGenResult(name, output string, p *crs.Pattern, triangle crs.Triangle) genResult {
	rows, cols := p.Dims()
	return genResult{newJSONHead(name), output, rows, cols, input.FullNNZ(p, triangle)}
}

func (r genResult) line() string {
	return fmt.Sprintf("wrote %s: %d x %d, %d entries", printable(r.Output), r.Rows, r.Cols, r.NNZ)
}

func newGenCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "gen SPEC OUT",
		Short: "Write a built-in problem as a Matrix Market file",
		Long: `Write a built-in problem as a symmetric Matrix Market file. SPEC, with or without "gallery:", is one of

  poisson2d:N      the 5-point Laplacian on N x N nodes
  poisson3d:N      the 7-point Laplacian on N x N x N nodes
  elasticity3d:N   linear elasticity on N x N x N nodes, with three unknowns at each

OUT is compressed if it ends in .gz, .bz2 or .zst; - is standard output.`,
		Example: "  tacho gen gallery:poisson3d:64 cube.mtx.gz",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			spec, out := args[0], args[1]
			m, err := gallery.Build(spec, crs.Upper)
			if err != nil {
				return err
			}
			if err := job.WriteMatrix(command.Context(), a.output(), out, m, matrixmarket.WithSymmetry(matrixmarket.Symmetric),
				matrixmarket.WithTriangle(crs.Upper),
				matrixmarket.WithComment(" tacho gen "+gallery.Prefix+strings.TrimPrefix(spec, gallery.Prefix))); err != nil {
				return err
			}
			r := newGenResult(spec, out, m.Pattern(), crs.Upper)
			if a.json {
				return report.WriteJSON(a.resultsWriter(out), r)
			}
			fmt.Fprintln(a.resultsWriter(out), r.line())
			return nil
		},
	}
}
