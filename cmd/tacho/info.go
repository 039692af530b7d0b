package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/matrixmarket"
)

type infoResult struct {
	jsonHead
	Rows             int                   `json:"rows"`
	Cols             int                   `json:"cols"`
	NNZ              int                   `json:"nnz"`
	StoredEntries    int                   `json:"stored_entries"`
	Format           matrixmarket.Format   `json:"format"`
	Field            matrixmarket.Field    `json:"field"`
	Symmetry         matrixmarket.Symmetry `json:"symmetry"`
	PatternSymmetric bool                  `json:"pattern_symmetric"`
	ValuesSymmetric  *bool                 `json:"values_symmetric,omitempty"`
	diagonalSummary
	Bandwidth      int  `json:"bandwidth"`
	LowerBandwidth int  `json:"lower_bandwidth"`
	UpperBandwidth int  `json:"upper_bandwidth"`
	Components     int  `json:"components"`
	Chol           bool `json:"chol"`
	// CholObstacle is why chol would refuse the matrix before it factors anything.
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
				r, err := a.info(command.Context(), file, triangle)
				if err != nil {
					return nil, err
				}
				if a.json {
					return nil, printJSON(a.stdout, r)
				}
				printTable(a.stdout, r.table())
				return []string{strconv.Itoa(r.Rows), strconv.Itoa(r.Cols), strconv.Itoa(r.NNZ), yesNo(r.Chol)}, nil
			})
		},
	}
	addTriangleFlag(command, &triangle)
	return command
}

func (a *app) info(ctx context.Context, file string, triangle crs.Triangle) (*infoResult, error) {
	in, err := a.open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer in.close()
	if in.isComplex() {
		return describe[complex128](in, triangle, a.threads)
	}
	return describe[float64](in, triangle, a.threads)
}

func describe[T crs.Scalar](in *input, triangle crs.Triangle, threads int) (*infoResult, error) {
	h := in.header
	m, err := readMatrix[T](in, 0, triangle)
	if err != nil {
		return nil, err
	}
	if triangle != 0 && h.Symmetry == matrixmarket.General {
		if err := checkRoom("mirroring the triangle", 2, m); err != nil {
			return nil, err
		}
		if m, err = m.Hermitian(triangle); err != nil {
			return nil, err
		}
	}
	if err := checkRoom("describing the matrix", 0.5, m); err != nil {
		return nil, err
	}
	r := &infoResult{jsonHead: newJSONHead(in.name), NNZ: m.NNZ(), StoredEntries: h.Entries,
		Format: h.Format, Field: h.Field, Symmetry: h.Symmetry, Components: countComponents(m.Pattern())}
	r.Rows, r.Cols = m.Dims()
	if in.reader == nil {
		r.StoredEntries = (r.NNZ + r.Rows) / 2
	}
	r.PatternSymmetric = h.Symmetry != matrixmarket.General || r.Rows == r.Cols && m.Pattern().Transpose().Equal(m.Pattern())
	r.LowerBandwidth, r.UpperBandwidth = bandwidths(m)
	r.Bandwidth = max(r.LowerBandwidth, r.UpperBandwidth)
	diagonal, notPositive := summarizeDiagonal(m)
	r.diagonalSummary = diagonal

	obstacles := []error{errNoValues}
	if h.Field == matrixmarket.Pattern && max(r.Rows, r.Cols) > 0 {
		r.DiagonalMin, r.DiagonalMax = nil, nil
	} else {
		asymmetry := m.CheckHermitian(threads)
		r.ValuesSymmetric = new(asymmetry == nil)
		obstacles = []error{m.CheckFinite(), asymmetry, notPositive}
	}
	for _, obstacle := range obstacles {
		if obstacle != nil {
			r.CholObstacle = explain(obstacle)
			return r, nil
		}
	}
	r.Chol = true
	return r, nil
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
