package microbench

import (
	"context"
	"math"
	"time"

	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

const (
	qrColumns = 32
	// qrChunk rows of two columns stay in the second-level cache while the other columns stream past them.
	qrChunk = 4096
	// qrPad keeps the columns out of each other's cache sets.
	qrPad = 40
)

// A qr is modified Gram-Schmidt in place. Step j takes q_j out of all later columns and, in the same pass, forms their
// products with column j+1, from which the next step has its row of R.
type qr struct {
	worker *task.Worker
	probes *probe.Set
	rows   int
	values []float64
	r      [qrColumns][qrColumns]float64
	dots   [][qrColumns]float64 // of each thread's rows

	downward bool
}

func (f *qr) column(k, lo, hi int) []float64 { return f.values[k*(f.rows+qrPad):][lo:hi] }

// original is entry (i, k) of A.
func (f *qr) original(i, k int) float64 { return Noise(i*qrColumns + k) }

// pass is one launch over chunks of rows. Passes go up and down in turn, so each starts on rows that are still in cache.
func (f *qr) pass(body func(part, lo, hi int)) {
	f.downward = !f.downward
	probe.Split(f.worker, f.rows, func(part, lo, hi int) {
		for lo < hi {
			size := min(qrChunk, hi-lo)
			if f.downward {
				body(part, hi-size, hi)
				hi -= size
			} else {
				body(part, lo, lo+size)
				lo += size
			}
		}
	})
}

func (f *qr) reset() {
	f.pass(func(_, lo, hi int) {
		for k := range qrColumns {
			column := f.column(k, lo, hi)
			for i := range column {
				column[i] = f.original(lo+i, k)
			}
		}
	})
}

func (f *qr) factor() {
	f.pass(func(part, lo, hi int) {
		for k := range qrColumns {
			f.dots[part][k] += f.probes.Dot(f.column(k, lo, hi), f.column(0, lo, hi))
		}
	})
	for j := range qrColumns {
		r := &f.r[j]
		clear(r[:])
		for part := range f.dots {
			for k := j; k < qrColumns; k++ {
				r[k], f.dots[part][k] = r[k]+f.dots[part][k], 0
			}
		}
		norm := math.Sqrt(r[j])
		for k := j; k < qrColumns; k++ {
			r[k] /= norm
		}
		f.pass(func(part, lo, hi int) {
			q := f.column(j, lo, hi)
			f.probes.Scale(q, 1/norm)
			for k := j + 1; k < qrColumns; k++ {
				f.dots[part][k] += f.probes.AxpyDot(f.column(k, lo, hi), -r[k], q, f.column(j+1, lo, hi))
			}
		})
	}
}

// errors returns the largest entries of Q'Q - I and QR - A.
func (f *qr) errors() (orthogonality, residual float64) {
	grams, residuals := make([][qrColumns][qrColumns]float64, len(f.dots)), make([]float64, len(f.dots))
	f.pass(func(part, lo, hi int) {
		var buffer [qrChunk]float64
		for k := range qrColumns {
			product := buffer[:hi-lo]
			clear(product)
			for j := range k + 1 {
				grams[part][j][k] += f.probes.Dot(f.column(j, lo, hi), f.column(k, lo, hi))
				f.probes.Axpy(product, f.r[j][k], f.column(j, lo, hi))
			}
			for i, x := range product {
				if e := math.Abs(x - f.original(lo+i, k)); !(e <= residuals[part]) {
					residuals[part] = max(residuals[part], e)
				}
			}
		}
	})
	for k := range qrColumns {
		grams[0][k][k]--
		for j := range k + 1 {
			sum := 0.0
			for part := range grams {
				sum, residual = sum+grams[part][j][k], max(residual, residuals[part])
			}
			orthogonality = max(orthogonality, math.Abs(sum))
		}
	}
	return orthogonality, residual
}

func (f *qr) work() perf.Work {
	column := 8 * float64(f.rows)
	w := perf.Work{Flops: 2 * float64(f.rows) * qrColumns * qrColumns, Launches: qrColumns + 1, Traffic: []perf.Traffic{{Read: qrColumns * column}}}
	for j := range qrColumns {
		w.Traffic = append(w.Traffic, perf.Traffic{Written: float64(qrColumns-j) * column})
	}
	return w
}

// GramSchmidt orthonormalizes 32 columns of 2^minLog to 2^maxLog rows.
func (b *Bench) GramSchmidt(ctx context.Context, minLog, maxLog int) error {
	const tolerance = 1e-12
	return b.withValues(float64(qrColumns*(int(1)<<maxLog+qrPad)), func(w *task.Worker, values []float64) error {
		for rows := 1 << minLog; rows <= 1<<maxLog; rows *= 2 {
			f := &qr{worker: w, probes: b.Probes, rows: rows, values: values, dots: make([][qrColumns]float64, w.Threads())}
			seconds := b.bestOf(ctx, func() time.Duration {
				f.reset()
				return timed(f.factor)
			})
			if orthogonality, residual := f.errors(); !(max(orthogonality, residual) <= tolerance) || ctx.Err() != nil {
				return failedCheck(ctx, "at %d rows, |Q'Q - I| is %.1e and |QR - A| is %.1e", rows, orthogonality, residual)
			}
			c, work := report.Case{Name: "gramschmidt", Size: int64(rows), Unit: "rows", Timing: report.Timing{Seconds: seconds}}, f.work()
			if err := b.add(c, func(c *report.Case) error { return c.Judge(b.Model, engine.Turning(b.Model, work)) }); err != nil {
				return err
			}
		}
		return nil
	})
}
