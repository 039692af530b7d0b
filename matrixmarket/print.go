package matrixmarket

import (
	"fmt"
	"io"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// linesPerTask gives about half a megabyte of text.
const linesPerTask = 1 << 14

// A printer writes a sparse or a dense matrix under a banner that suits it.
// Under a symmetry it writes the lower triangle, as the format asks: by columns, unless it is given only that triangle.
type printer[T crs.Scalar] struct {
	header Header
	config config
	sparse *crs.Matrix[T]
	dense  crs.Dense[T] // used if sparse is nil
}

func (p *printer[T]) at(i, j int) T {
	if p.sparse != nil {
		return p.sparse.At(i, j)
	}
	return p.dense.Data[i*p.dense.Stride+j]
}

func stores[T crs.Scalar](a *crs.Matrix[T], i, j int) bool {
	rowStart, columns := a.Pattern().Arrays()
	_, found := slices.BinarySearch(columns[rowStart[i]:rowStart[i+1]], j)
	return found
}

// ignores reports whether (i, j) lies across from the triangle that defines the matrix.
func (p *printer[T]) ignores(i, j int) bool {
	return p.header.Symmetry != General && (p.config.triangle == crs.Lower && i < j || p.config.triangle == crs.Upper && i > j)
}

// lists reports whether entry (i, j) of a sparse matrix gives a line of a coordinate file.
func (p *printer[T]) lists(i, j int) bool {
	switch {
	case p.header.Symmetry == General:
		return true
	case i == j:
		return p.header.Symmetry != SkewSymmetric
	}
	return (i > j) == (p.config.triangle == crs.Lower)
}

func (p *printer[T]) print(w io.Writer) error {
	if p.header.Format == NumPy {
		return p.printNdarray(w)
	}
	if _, err := w.Write(p.appendHeader(nil)); err != nil {
		return err
	}
	count, appendLines := p.header.Rows*p.header.Cols, p.appendPositions
	if p.sparse != nil && p.header.Format == Coordinate {
		count, appendLines = p.sparse.NNZ(), p.appendEntries
	}
	texts := make([][]byte, 2*min(task.Threads(p.config.threads), maxReaders))
	for start := 0; start < count; start += len(texts) * linesPerTask {
		if err := p.config.ctx.Err(); err != nil {
			return err
		}
		n := min(count-start, len(texts)*linesPerTask)
		task.Chunks(p.config.threads, n, linesPerTask, func(_, lo, hi int) {
			texts[lo/linesPerTask] = appendLines(texts[lo/linesPerTask][:0], start+lo, start+hi)
		})
		for _, text := range texts[:(n+linesPerTask-1)/linesPerTask] {
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *printer[T]) appendHeader(text []byte) []byte {
	h := p.header
	text = fmt.Appendf(text, "%%%%MatrixMarket matrix %s %s %s\n", h.Format, h.Field, h.Symmetry)
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(h.Comment)) {
		text = append(text, '%')
		for _, c := range []byte(strings.TrimSuffix(line, "\n")) {
			if c < ' ' && c != '\t' {
				c = ' ' // the file may be shown on a terminal
			}
			text = append(text, c)
		}
		text = append(text, '\n')
	}
	if h.Format == Array {
		return fmt.Appendf(text, "%d %d\n", h.Rows, h.Cols)
	}
	return fmt.Appendf(text, "%d %d %d\n", h.Rows, h.Cols, h.Entries)
}

// appendEntries prints the stored entries [lo, hi).
func (p *printer[T]) appendEntries(text []byte, lo, hi int) []byte {
	rowStart, columns := p.sparse.Pattern().Arrays()
	i := sort.SearchInts(rowStart, lo+1) - 1
	for k := lo; k < hi; k++ {
		for rowStart[i+1] <= k {
			i++
		}
		switch j, v := columns[k], p.sparse.Values()[k]; {
		case !p.lists(i, j):
		case p.header.Symmetry != General && i < j:
			text = p.appendLine(text, j, i, p.lowerValue(j, i))
		default:
			text = p.appendLine(text, i, j, v)
		}
	}
	return text
}

// appendPositions prints the positions [lo, hi), which run by columns.
func (p *printer[T]) appendPositions(text []byte, lo, hi int) []byte {
	for k := lo; k < hi; k++ {
		if i, j := k%p.header.Rows, k/p.header.Rows; i >= p.header.Symmetry.firstArrayRow(j) {
			text = p.appendLine(text, i, j, p.lowerValue(i, j))
		}
	}
	return text
}

// lowerValue returns entry (i, j) of the matrix, which under a symmetry is not above the diagonal.
func (p *printer[T]) lowerValue(i, j int) T {
	if p.ignores(i, j) {
		return rowsort.Reflect(p.header.Symmetry.image(), p.at(j, i))
	}
	return p.at(i, j)
}

func (p *printer[T]) appendLine(text []byte, i, j int, v T) []byte {
	if p.header.Format == Coordinate {
		text = append(strconv.AppendInt(text, int64(i+1), 10), ' ')
		text = append(strconv.AppendInt(text, int64(j+1), 10), ' ')
	}
	z, bits := scalar.Complex(v), 64
	if scalar.IsSingle[T]() {
		bits = 32
	}
	switch p.header.Field {
	case Pattern:
		text = text[:len(text)-1]
	case Integer:
		text = strconv.AppendInt(text, int64(real(z)), 10)
	case Real:
		text = appendNumber(text, real(z), bits)
	case Complex:
		text = appendNumber(append(appendNumber(text, real(z), bits), ' '), imag(z), bits)
	}
	return append(text, '\n')
}

func appendNumber(text []byte, v float64, bits int) []byte {
	if math.IsInf(v, 1) {
		return append(text, "Inf"...) // not every reader takes strconv's "+Inf"
	}
	return strconv.AppendFloat(text, v, 'g', -1, bits)
}
