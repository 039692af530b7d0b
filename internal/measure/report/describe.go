package report

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/perf"
)

// The keys, notes and pictures that come from a factor and a solution.

// NewRun starts the result of a command on a matrix.
func NewRun(command, matrix string, threads int) (*Run, error) {
	name, err := kernel.Selected()
	return &Run{Result: Result{Schema: Schema, Command: command, Matrix: matrix, Threads: threads, Kernel: name, CPU: perf.CPU(), Build: probe.Build()}}, err
}

// SetCounts sets the keys of a factor's size.
func (r *Run) SetCounts(nnz int64, flops float64) { r.NNZL, r.Flops = &nnz, new(Count(flops)) }

// Describe sets the keys that a summary gives, and takes its warnings.
func (r *Run) Describe(s factor.Summary) {
	r.SetCounts(s.NNZ, s.Flops)
	r.Method, r.Ordering, r.Precision, r.LogDet = s.Method, s.Ordering, s.Precision, &s.LogDet
	r.Threads, r.Ranks, r.Device = s.Threads, s.Ranks, s.Device
	if r.HostBytes = s.HostBytes; s.HostBytes > 0 {
		r.Notef("on the host", "%s of the factor, which the GPU cannot hold", Bytes(s.HostBytes))
	}
	switch {
	case s.Method == factor.LeastSquares:
		r.LogDet = nil
		r.SetRank(s)
	case s.DeterminantSign == 0:
		r.DeterminantPhase = &s.DeterminantPhase
		r.Notef("determinant's phase", "%.15g", s.DeterminantPhase)
	case s.Method != factor.Cholesky:
		r.DeterminantSign = s.DeterminantSign
		r.Notef("determinant's sign", "%+d", s.DeterminantSign)
	}
	if s.Method == factor.LU {
		r.Notef("diagonal blocks", "%s", humanize.Comma(int64(s.Pivoting.Blocks)))
	}
	if p := s.Pivoting; s.Method == factor.LDL {
		if s.DeterminantSign != 0 {
			r.Inertia = (*Inertia)(&s.Inertia)
		}
		r.Indefinite = &Indefinite{Pairs: p.Pairs, Delays: p.Delays, Replaced: p.Replaced, Stored: p.Stored}
		r.Notef("pivoting", "%s of 2 x 2, %s delays, %s entries stored", humanize.Comma(int64(p.Pairs)), humanize.Comma(int64(p.Delays)), humanize.Comma(p.Stored))
	}
	if r.FillGrowth, r.Reorder = s.FillGrowth, s.Reorder; s.Reorder {
		r.Notef("fill growth", "%.3g: ordering the changed matrix anew would pay", s.FillGrowth)
	} else if s.FillGrowth > 0 {
		r.Notef("fill growth", "%.3g", s.FillGrowth)
	}
	if r.Command == "solve" || s.Method == factor.LeastSquares {
		r.Notef("method", "%s: %s", s.Method, s.Reason)
	}
	for _, w := range s.Warnings {
		r.Warnf(w.Kind, "%s", w.Message)
	}
}

// SetRank sets the keys of a factor that has looked for a null space.
func (r *Run) SetRank(s factor.Summary) {
	if r.Rank = &s.Rank; s.Method != factor.LeastSquares {
		r.Inertia = (*Inertia)(&s.Inertia)
	}
	r.Notef("rank", "%s of %s", humanize.Comma(int64(s.Rank)), humanize.Comma(int64(s.Rank+s.Nullity)))
}

// SetErrors sets the keys of a check.
func (r *Run) SetErrors(quality factor.Refinement) {
	r.BackwardError, r.Warnings = &quality.BackwardError, append([]factor.Warning{}, r.Warnings...)
	r.ComponentwiseError = &quality.ComponentwiseError
	if r.Method == factor.LeastSquares {
		r.ResidualNorm = &quality.ResidualNorm
		r.Notef("residual norm", "%.15g", quality.ResidualNorm)
	}
	if r.Incomplete == nil && r.SchurRows == nil {
		r.Refinements = new(r.refinements)
	}
}

// Hash returns the SHA-256 of the values, by rows, as little-endian IEEE 754 numbers.
func Hash[T crs.Scalar](d crs.Dense[T]) string {
	if d.Stride != d.Cols {
		d = vectors.Clone(d)
	}
	hash := sha256.New()
	var buffer []byte
	for chunk := range slices.Chunk(d.Data[:d.Rows*d.Cols], 4096) {
		if scalar.IsSingle[T]() {
			buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, scalar.Parts[float32](chunk))
		} else {
			buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, scalar.Parts[float64](chunk))
		}
		hash.Write(buffer)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// DrawAnalysis gives the page the patterns of A, of the permuted A and of the factor.
func (r *Run) DrawAnalysis(a *symbolic.Analysis) {
	if t := a.Tree(); r.Page {
		r.DrawMatrix(a.Pattern(), a.Triangle(), graph.Widen(t.Perm))
		r.Draw("The complete factor U, as it is stored", len(t.Perm), func(plot Plotter) { plotFactor(plot.Block, t) })
	}
}

func plotFactor(block func(rowLo, rowHi, colLo, colHi int), t *symbolic.Tree) {
	columns := t.Columns()
	for s := range t.Len() {
		lo, hi := int(t.First[s]), int(t.First[s+1])
		for i := lo; i < hi; i++ {
			block(i, i+1, i, hi)
		}
		for _, j := range columns[t.RelStart[s]:t.RelStart[s+1]] {
			block(lo, hi, int(j), int(j)+1)
		}
	}
}

// WriteJSON writes a value on one line.
func WriteJSON[V any](w io.Writer, value V) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
