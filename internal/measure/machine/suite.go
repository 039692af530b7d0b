package machine

// The reference runs of the routines that only the command has.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method/reference"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// Suites are those that a command's model has beside the library's.
func Suites() []reference.Suite {
	var files [][]byte
	return []reference.Suite{{Routine: "parsed bytes", Run: func(l *reference.Lab) {
		if files == nil {
			files = referenceFiles(l)
		}
		read(l, files)
		prepare(l)
	}}}
}

// referenceFiles have long numbers and short ones, in the order of the rows and not, plain and compressed.
func referenceFiles(l *reference.Lab) (files [][]byte) {
	text := func(a *crs.Matrix[float64], digits int, byColumns bool) []byte {
		start, columns := a.Pattern().Arrays()
		text := fmt.Appendf(nil, "%%%%MatrixMarket matrix coordinate real general\n%d %[1]d %d\n", len(start)-1, len(columns))
		for i, end := range start[1:] {
			for p := start[i]; p < end; p++ {
				row, column := i+1, columns[p]+1
				if byColumns {
					row, column = column, row
				}
				text = append(strconv.AppendInt(text, int64(row), 10), ' ')
				text = append(strconv.AppendInt(text, int64(column), 10), ' ')
				text = append(strconv.AppendFloat(text, a.Values()[p], 'g', digits, 64), '\n')
			}
		}
		return text
	}
	matrices := l.Matrices()
	files = [][]byte{text(matrices[0], 17, false), text(matrices[2], 17, false), text(matrices[3], 17, false), text(matrices[4], 1, false), text(matrices[4], 17, true)}
	for _, compress := range []func(io.Writer) (io.WriteCloser, error){
		func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriterLevel(w, gzip.BestSpeed) },
		func(w io.Writer) (io.WriteCloser, error) {
			return zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		},
	} {
		var packed bytes.Buffer
		w, err := compress(&packed)
		if l.Fail(err) {
			break
		}
		_, err = w.Write(files[1])
		l.Fail(cmp.Or(err, w.Close()))
		files = append(files, packed.Bytes())
	}
	return files
}

func read(l *reference.Lab, files [][]byte) {
	for _, file := range files {
		l.Time(func(ctx context.Context) error {
			_, err := matrixmarket.Read[float64](bytes.NewReader(file), matrixmarket.WithContext(ctx), matrixmarket.WithThreads(1))
			return err
		}, nil)
	}
	var a *crs.Matrix[float64]
	l.Time(func(context.Context) (err error) {
		a, err = gallery.Build("poisson3d:24", crs.Upper)
		return err
	}, func() engine.Effort { return gallery.Effort(a.Pattern()) })
}

// PreparationEffort is that of allocating and hashing a solution, and perhaps of making its right-hand sides.
func PreparationEffort[T crs.Scalar](a refine.System[T], columns int, made bool) engine.Effort {
	rows, _ := a.Dims()
	bytes := float64(rows) * float64(columns) * float64(scalar.Size[T]())
	e := engine.Effort{{Routine: "hashed bytes", Units: bytes, Ways: 1}, {Routine: tally.Touched, Units: 5 * bytes, Ways: 1}}
	if made {
		e = append(e, engine.ProductEffort[T]("product", a.Matrix.Pattern(), columns)...)
	}
	return e
}

func prepare(l *reference.Lab) {
	for _, m := range l.Matrices() {
		a := refine.Hermitian(m, crs.Upper)
		rows, _ := m.Dims()
		for _, columns := range []int{1, 4} {
			x, b := crs.NewDense[float64](rows, columns), crs.NewDense[float64](rows, columns)
			l.Time(func(context.Context) error {
				a.Subtract(b, x, 1)
				return nil
			}, func() engine.Effort { return engine.ProductEffort[float64]("product", m.Pattern(), columns) })
			l.Time(func(context.Context) error {
				report.Hash(x)
				return nil
			}, func() engine.Effort { return PreparationEffort(a, columns, false) })
		}
	}
}
