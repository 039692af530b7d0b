package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/matrixmarket"
)

type conversion struct {
	triangle   crs.Triangle
	offset     int
	symmetrize bool
	perm, out  string
}

// copies bounds the memory that the steps take, in units of the matrix that was read.
func (c conversion) copies() (n float64) {
	if c.symmetrize {
		n += 6
	}
	if c.perm != "" {
		n += 2
	}
	if c.triangle != 0 {
		n++
	}
	return n
}

type convertResult struct {
	genResult
	Bytes        int64   `json:"bytes,omitempty"`
	ReadSeconds  float64 `json:"read_seconds"`
	WriteSeconds float64 `json:"write_seconds"`
}

func newConvertCommand(a *app) *cobra.Command {
	var c conversion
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
			if command.Flags().Changed("offset") && c.triangle == 0 {
				return usageErrorf("--offset needs --triangle")
			}
			c.out = args[1]
			if err := checkOutputName(c.out); err != nil {
				return err
			}
			start := time.Now()
			in, err := a.open(command.Context(), args[0])
			if err != nil {
				return err
			}
			defer in.close()
			if in.isComplex() {
				return convert[complex128](command.Context(), a, in, c, start)
			}
			return convert[float64](command.Context(), a, in, c, start)
		},
	}
	flags := command.Flags()
	flags.Var((*triangleFlag)(&c.triangle), "triangle", "keep only this triangle")
	flags.IntVar(&c.offset, "offset", 0, "the first diagonal of the triangle: 0 keeps the main one, 1 drops it")
	flags.BoolVar(&c.symmetrize, "symmetrize", false, "make the matrix symmetric, or Hermitian if it is complex")
	flags.StringVar(&c.perm, "perm", "", "permute rows and columns: entry k of `FILE` is the row that becomes the k-th")
	return command
}

func convert[T crs.Scalar](ctx context.Context, a *app, in *input, c conversion, start time.Time) error {
	m, err := readMatrix[T](in, 0, c.triangle)
	if err != nil {
		return err
	}
	result := convertResult{ReadSeconds: time.Since(start).Seconds()}
	if err := checkRoom("the conversion", c.copies(), m); err != nil {
		return named(in.name, err)
	}
	h := in.header
	if c.symmetrize {
		if m, err = symmetrize(a, m, c); err != nil {
			return named(in.name, err)
		}
		h.Symmetry = matrixmarket.Hermitian
	}
	if c.perm != "" {
		rows, _ := m.Dims()
		perm, err := a.loadPermutation(ctx, c.perm, rows)
		if err != nil {
			return err
		}
		if m, err = m.Permute(perm); err != nil {
			return named(in.name, err)
		}
	}
	if c.triangle != 0 && !c.symmetrize {
		m, h.Symmetry, h.Format = m.Triangle(c.triangle, c.offset), matrixmarket.General, matrixmarket.Coordinate
	}
	start = time.Now()
	if err := writeMatrix(ctx, a, c.out, m, bannerFor(h, m)...); err != nil {
		return err
	}
	result.WriteSeconds = time.Since(start).Seconds()
	result.genResult = genResult{jsonHead: newJSONHead(in.name), Output: c.out, NNZ: m.NNZ()}
	result.Rows, result.Cols = m.Dims()
	return a.printConversion(result)
}

func symmetrize[T crs.Scalar](a *app, m *crs.Matrix[T], c conversion) (*crs.Matrix[T], error) {
	t := c.triangle
	if lower, upper := bandwidths(m); t == 0 && (lower == 0) != (upper == 0) {
		if t = crs.Lower; lower == 0 {
			t = crs.Upper
		}
		a.warnf("only the %v triangle is stored, so it is mirrored and not averaged", t)
	}
	if t != 0 {
		var err error
		if m, err = m.Triangle(t, c.offset).Hermitian(t); err != nil {
			return nil, err
		}
	}
	return m.Symmetrize(a.threads) // of a mirrored triangle, this only makes the diagonal real
}

// bannerFor keeps what it can of the input's header.
func bannerFor[T crs.Scalar](h matrixmarket.Header, m *crs.Matrix[T]) []matrixmarket.Option {
	if h.Format != matrixmarket.Array {
		h.Format = matrixmarket.Coordinate
	}
	inexact := func(v T) bool { x := scalar.Re(v); return x != math.Trunc(x) || math.Abs(x) > 1<<53 }
	if h.Field == matrixmarket.Integer && slices.ContainsFunc(m.Values(), inexact) {
		h.Field = matrixmarket.Real
	}
	if h.Field == matrixmarket.Pattern && h.Symmetry == matrixmarket.SkewSymmetric {
		h.Field = matrixmarket.Integer
	}
	return []matrixmarket.Option{matrixmarket.WithFormat(h.Format), matrixmarket.WithField(h.Field),
		matrixmarket.WithSymmetry(h.Symmetry), matrixmarket.WithComment(h.Comment)}
}

func (a *app) printConversion(r convertResult) error {
	size := ""
	if info, err := os.Stat(r.Output); err == nil && info.Mode().IsRegular() && !isStdout(r.Output) {
		r.Bytes, size = info.Size(), ", "+humanize.Bytes(uint64(info.Size()))
	}
	w := a.resultsBeside(r.Output)
	if a.json {
		return printJSON(w, r)
	}
	fmt.Fprintf(w, "wrote %s: %d x %d, %d entries%s\nread %.3f s, write %.3f s\n",
		printable(r.Output), r.Rows, r.Cols, r.NNZ, size, r.ReadSeconds, r.WriteSeconds)
	return nil
}
