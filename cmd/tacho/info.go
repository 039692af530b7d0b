package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/describe"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/matrixmarket"
)

type infoResult struct {
	jsonHead
	*describe.Facts
	Chol         bool   `json:"chol"`
	CholObstacle string `json:"chol_obstacle,omitempty"`
}

func newInfoCommand(a *app) *cobra.Command {
	var triangle crs.Triangle
	command := &cobra.Command{
		Use:     "info FILE...",
		Short:   "Describe a matrix, and say whether chol can take it",
		Example: "  tacho info bcsstk18.tar.gz",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			return a.eachFile(command.Context(), files, []string{"rows", "columns", "entries", "chol"}, func(file string) ([]string, error) {
				r := infoResult{jsonHead: newJSONHead(file)}
				if err := a.opener().With(command.Context(), file, func(in *input.File) (err error) {
					r.Facts, err = describe.File(in, triangle, a.threads)
					return err
				}); err != nil {
					return nil, err
				}
				if r.Chol = r.Obstacle == nil; !r.Chol {
					r.CholObstacle = a.explain(r.Obstacle)
				}
				if a.json {
					return nil, report.WriteJSON(a.stdout, r)
				}
				printTable(a.stdout, r.table())
				return []string{strconv.Itoa(r.Rows), strconv.Itoa(r.Cols), strconv.Itoa(r.NNZ), yesNo(r.Chol)}, nil
			})
		},
	}
	command.Flags().Var((*triangleFlag)(&triangle), "triangle", triangleUsage)
	return command
}

func (r *infoResult) table() [][]string {
	symmetry := "pattern " + yesNo(r.PatternSymmetric)
	if r.ValuesSymmetric != nil && r.Field == matrixmarket.Complex {
		symmetry += ", values (Hermitian) " + yesNo(*r.ValuesSymmetric)
	} else if r.ValuesSymmetric != nil {
		symmetry += ", values " + yesNo(*r.ValuesSymmetric)
	}
	diagonal := fmt.Sprintf("%d entries missing", r.DiagonalMissing)
	if r.DiagonalMin != nil {
		diagonal = fmt.Sprintf("%.6g to %.6g, %s", *r.DiagonalMin, *r.DiagonalMax, diagonal)
	}
	chol := "yes, if it is positive definite, which only factoring it can tell"
	if !r.Chol {
		chol = "no: " + r.CholObstacle
	}
	return [][]string{
		{"matrix", r.Matrix},
		{"format", fmt.Sprintf("%s %s %s", r.Format, r.Field, r.Symmetry)},
		{"shape", fmt.Sprintf("%d x %d", r.Rows, r.Cols)},
		{"entries", fmt.Sprintf("%d (%d stored)", r.NNZ, r.StoredEntries)},
		{"symmetric", symmetry},
		{"diagonal", diagonal},
		{"bandwidth", fmt.Sprintf("%d below, %d above", r.LowerBandwidth, r.UpperBandwidth)},
		{"components", strconv.Itoa(r.Components)},
		{"chol", chol},
	}
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
