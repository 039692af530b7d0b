package refine

import (
	"cmp"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// The backward errors of a solution, from its residual r = b - Ax and the sizes w = |A| |x| + |b| of each row's terms.
//
// The componentwise error is the largest |r_i| / w_i, which no scaling of the rows or the columns changes. But where b and
// x hold zeros, w_i is mere rounding noise, and no solution in floating point makes that ratio small. As Arioli, Demmel and
// Duff (1989) do, a row whose w_i is under 1000 n roundoffs of a floor is held to that floor instead. Theirs is
// |A_i| |x| in norms, which one huge unknown inflates; so we take the less of that and its like in the equilibrated system.
// An unsymmetric matrix has many equilibrations, so there a row is never taken for noise if b_i is a fair share of w_i.

// A Checker judges the solutions of a system.
type Checker[T scalar.Number] struct {
	System[T]
	Threads int
	// Scaler, if not nil, equilibrates the matrix in place of the roots of its diagonal.
	Scaler Scaler
	// Rowwise holds every row to its floor: for a solution that is not refined, and so has errors of that size everywhere.
	Rowwise bool
	// Space, if not nil, keeps memory between calls.
	Space *Space
	// Peers, if not nil, have the other rows of the vectors, and make each call of [Checker.Refine] together with this one.
	Peers Peers
}

// Peers are ranks that each have some rows of the vectors.
type Peers interface {
	// AllRows counts those of all.
	AllRows() int
	// Max returns the largest of each value on any, or NaN if that is one.
	Max(values ...float64) []float64
}

// A Scaler gives the diagonal D, in the matrix's numbering, for which each row of D A D has a largest entry of about 1.
type Scaler interface{ Scale() []float64 }

// A ColumnScaler is a Scaler whose D is for the rows alone, and that has another for the columns.
type ColumnScaler interface{ ColumnScale() []float64 }

type scales struct{ rows, columns []float64 }

func (s scales) Scale() []float64       { return s.rows }
func (s scales) ColumnScale() []float64 { return s.columns }

// columnScale returns that of the columns, given that of the rows.
func (c *Checker[T]) columnScale(d []float64) []float64 {
	if columns, ok := c.Scaler.(ColumnScaler); ok {
		return columns.ColumnScale()
	}
	return d
}

// Scales returns those of the rows and of the columns.
func (c *Checker[T]) Scales() (rows, columns []float64) {
	rows = c.scale(nil)
	return rows, c.columnScale(rows)
}

// Transposed returns the checker of [System.Transposed].
func (c Checker[T]) Transposed(conjugated bool) Checker[T] {
	if columns, ok := c.Scaler.(ColumnScaler); ok {
		c.Scaler = scales{columns.ColumnScale(), c.Scaler.Scale()}
	}
	c.System = c.System.Transposed(conjugated)
	return c
}

// scale returns that D, perhaps in d.
func (c *Checker[T]) scale(d []float64) []float64 {
	if c.Scaler != nil {
		return c.Scaler.Scale()
	}
	if n, _ := c.Dims(); d == nil {
		d = memory.Uninitialized[float64](n)
	}
	if c.Shares != nil {
		for i, entry := range c.Shares.Diagonal() {
			d[i] = 1 / math.Sqrt(cmp.Or(scalar.Abs(entry), 1))
		}
		return d
	}
	rows, values := c.rows(), c.Matrix.Values()
	c.eachRows(func(lo, hi int) {
		for i := lo; i < hi; i++ {
			d[i] = 1
			if p, found := rows.diagonal(i); found && values[p] != 0 {
				d[i] = 1 / math.Sqrt(scalar.Abs(values[p]))
			}
		}
	})
	return d
}

func (c *Checker[T]) eachRows(body func(lo, hi int)) {
	n, _ := c.Dims()
	task.Chunks(c.threadsFor(1, c.Threads), n, 1<<14, func(_, lo, hi int) { body(lo, hi) })
}

// The errors of one column, which are infinite rather than NaN, and its largest |x_i|.
type errorsOf struct{ normwise, componentwise, rowwise, largest float64 }

// A gauge measures blocks of up to blockColumns solutions, and keeps the residual and the sizes of the last.
type gauge[T scalar.Number] struct {
	Checker[T]
	residual       crs.Dense[T]
	sizes, rowSums []float64
	norm           float64   // negative until the rows have been summed
	d              []float64 // the scale, once it is needed
	columns        []float64 // that of the columns, for the evidence of singularity
	xNorms, bNorms []float64
}

// gauge returns one whose Space, if it has kept one, must be released.
func (c Checker[T]) gauge(columns int) *gauge[T] {
	n, _ := c.Dims()
	g := &gauge[T]{Checker: c, residual: crs.Dense[T]{Rows: n, Stride: columns}, norm: -1}
	g.residual.Data, g.sizes, g.Space = take[T](c.Space, n, columns, n*(columns+1)+2*columns)
	g.rowSums, g.xNorms, g.bNorms, g.sizes = g.sizes[:n], g.sizes[n:][:columns], g.sizes[n+columns:][:columns], g.sizes[n+2*columns:]
	return g
}

// measure takes one pass over the matrix, and beside the first it sums the rows.
func (g *gauge[T]) measure(x, b crs.Dense[T]) (errors [blockColumns]errorsOf) {
	g.residual.Cols = b.Cols
	tasks := 1 + (b.Cols+columnsPerTask-1)/columnsPerTask
	if g.isPlain(g.residual, x) && b.Stride == 1 {
		g.measurePlain(x, b)
	} else if threads := g.threadsFor(b.Cols, g.Threads); threads > 1 {
		task.For(threads, tasks, func(_, t int) { g.do(x, b, t) })
	} else {
		for t := range tasks {
			g.do(x, b, t)
		}
	}
	g.takeRatios(errors[:b.Cols])
	for j := range b.Cols {
		if e := &errors[j]; e.componentwise > Target*scalar.Roundoff[T]() && !math.IsInf(e.normwise, 1) {
			g.applyFloors(e, x, b, j)
		}
	}
	return errors
}

func (g *gauge[T]) measurePlain(x, b crs.Dense[T]) {
	r := g.residual.Data[:copy(g.residual.Data, b.Data[:b.Rows])]
	if scalar.IsSingle[T]() {
		setModuli(g.sizes, scalar.Parts[float32](r))
	} else {
		setModuli(g.sizes, scalar.Parts[float64](r))
	}
	clear(g.rowSums)
	g.subtractPlain(r, x.Data, g.sizes, g.rowSums)
	g.takeNorms(x, b)
}

func setModuli[R scalar.Real](moduli []float64, x []R) {
	for i, entry := range x {
		moduli[i] = math.Abs(float64(entry))
	}
}

func (g *gauge[T]) do(x, b crs.Dense[T], t int) {
	if t > 0 {
		g.takeResidual(x, b, (t-1)*columnsPerTask, min(b.Cols, t*columnsPerTask))
		return
	}
	if g.norm < 0 {
		clear(g.rowSums)
		g.SumRows(g.rowSums, 1)
	}
	g.takeNorms(x, b)
}

func (g *gauge[T]) takeNorms(x, b crs.Dense[T]) {
	if g.norm < 0 {
		g.norm = min(vectors.Largest(g.rowSums), math.MaxFloat64)
	}
	vectors.Norms(g.xNorms[:0], x)
	vectors.Norms(g.bNorms[:0], b)
}

func (g *gauge[T]) takeResidual(x, b crs.Dense[T], lo, hi int) {
	r, isComplex := g.residual, scalar.IsComplex[T]()
	for i := range r.Rows {
		to, sizes := r.Data[i*r.Stride+lo:], g.sizes[i*r.Stride+lo:]
		for j, entry := range b.Data[i*b.Stride+lo:][:hi-lo] {
			to[j], sizes[j] = entry, scalar.Taxicab(entry, isComplex)
		}
	}
	g.Deduct(vectors.Columns(r, lo, hi), vectors.Columns(x, lo, hi), g.sizes[lo:])
}

// takeRatios sets the errors as though no row had a floor.
func (g *gauge[T]) takeRatios(errors []errorsOf) {
	r, isComplex := g.residual, scalar.IsComplex[T]()
	for j := range errors {
		worst, longest, sizes := 0.0, uint64(0), g.sizes
		for at := j; at < r.Rows*r.Stride; at += r.Stride {
			left, size := scalar.Taxicab(r.Data[at], false), sizes[at]
			if isComplex {
				left = scalar.Abs(r.Data[at])
			}
			longest = max(longest, math.Float64bits(left)) // with NaN last
			// A size that has overflowed must not pass every residual.
			if !(left <= worst*size) || size > math.MaxFloat64 {
				worst = max(worst, left/min(size, math.MaxFloat64))
			}
		}
		norms := Norms{math.Float64frombits(longest), g.xNorms[j], g.bNorms[j], g.norm, worst}
		if g.Peers != nil {
			all := g.Peers.Max(norms.Residual, norms.X, norms.B, norms.A, norms.Ratio)
			norms = Norms{all[0], all[1], all[2], all[3], all[4]}
		}
		errors[j] = norms.errors()
	}
}

func (g *gauge[T]) applyFloors(e *errorsOf, x, b crs.Dense[T], j int) {
	r, isComplex := g.residual, scalar.IsComplex[T]()
	rows := r.Rows
	if g.Peers != nil {
		rows = g.Peers.AllRows()
	}
	noise, floor := 1000*float64(rows)*scalar.Roundoff[T](), g.floors(x, b, j, e.largest)
	e.componentwise, e.rowwise = 0, 0
	const fairShare = 1e-3
	_, unsymmetric := g.Scaler.(ColumnScaler)
	for i := range r.Rows {
		left, size, least := scalar.Taxicab(r.Data[i*r.Stride+j], isComplex), min(g.sizes[i*r.Stride+j], math.MaxFloat64), floor(i)
		ratio := left / max(size, least)
		loaded := unsymmetric && scalar.Taxicab(b.Data[i*b.Stride+j], isComplex) > fairShare*size
		if e.rowwise = max(e.rowwise, ratio); (size > noise*least || loaded) && !g.Rowwise {
			ratio = left / max(size, underflow[T](g.rowSums[i]))
		}
		e.componentwise = max(e.componentwise, ratio)
	}
	if g.Peers != nil {
		all := g.Peers.Max(e.componentwise, e.rowwise)
		e.componentwise, e.rowwise = all[0], all[1]
	}
}

// floors returns the floor of each row for column j. In the equilibrated system, rounding errors spread from the largest
// sum of a row's terms off its diagonal; so a penalty, which ties its unknown to nothing, raises no floor.
func (g *gauge[T]) floors(x, b crs.Dense[T], j int, largest float64) func(i int) float64 {
	if g.d == nil {
		g.d = g.scale(nil)
	}
	spread, isComplex, cancelled := 0.0, scalar.IsComplex[T](), 8*scalar.Roundoff[T]()
	for i, d := range g.d {
		if size := g.sizes[i*g.residual.Stride+j]; size*d > spread {
			off := size - scalar.Taxicab(b.Data[i*b.Stride+j], isComplex) - math.Abs(g.Diagonal(i))*scalar.Taxicab(x.Data[i*x.Stride+j], isComplex)
			if off > cancelled*size {
				spread = max(spread, off*d)
			}
		}
	}
	if g.Peers != nil {
		spread = g.Peers.Max(spread)[0]
	}
	return func(i int) float64 {
		sum := min(g.rowSums[i], math.MaxFloat64)
		return max(min(sum*largest, spread/g.d[i], math.MaxFloat64), underflow[T](sum))
	}
}

// underflow returns the size under which the terms of a row with the given sum, or their unknowns, have lost digits.
func underflow[T scalar.Number](rowSum float64) float64 {
	if scalar.IsSingle[T]() {
		return 0x1p-126 * (1 + rowSum)
	}
	return 0x1p-1022 * (1 + min(rowSum, math.MaxFloat64))
}

// Shortfall returns the rowwise error of one solution, its residual, and the size that each row is held to.
// Rows that are within rounding have their residual cleared, so that it hides no smaller row's.
func (c Checker[T]) Shortfall(x, b []T, tolerance float64) (rowwise float64, residual []T, sizes []float64) {
	c.Space = nil // the results outlive the call
	g, xs, bs := c.gauge(1), vectors.Vector(x), vectors.Vector(b)
	e := g.measure(xs, bs)[0]
	if e.rowwise > tolerance {
		floor, noise := g.floors(xs, bs, 0, e.largest), min(Target*scalar.Roundoff[T](), tolerance/4)
		for i, r := range g.residual.Data {
			if g.sizes[i] = max(g.sizes[i], floor(i)); scalar.Abs(r) <= noise*g.sizes[i] {
				g.residual.Data[i] = 0
			}
		}
	}
	return e.rowwise, g.residual.Data, g.sizes
}
