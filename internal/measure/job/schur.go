package job

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/factor"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/schur"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/ordering"
)

// A condensation is a job that stops short of a set of rows.
type condensation[T crs.Scalar] struct {
	*typed[T]
	s, g    crs.Dense[T]
	partial method.Factor[T]
}

func (j *typed[T]) condense(ctx context.Context) error {
	c := &condensation[T]{typed: j}
	for _, step := range []func(context.Context) error{j.read, c.readSet, c.eliminate, j.prepare, c.reduceAndExpand, c.check} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := writeDense(ctx, j.Out, j.Output, c.s); err != nil {
		return err
	}
	if err := j.write(ctx, j.ReducedFile, c.g); err != nil {
		return err
	}
	return j.write(ctx, j.SolutionFile, j.x)
}

func (c *condensation[T]) readSet(ctx context.Context) error {
	if c.set != nil {
		return nil
	}
	return c.run.Extend(ctx, engine.Reading, func(ctx context.Context) (err error) {
		if c.RowsFile != "" {
			c.set, err = c.Files.RowSet(ctx, c.RowsFile, c.run.N)
		} else {
			c.set, err = input.ParseRowSet(strings.Join(c.Rows, ","), c.run.N)
		}
		if c.run.SchurRows = new(len(c.set)); err != nil || c.ExpandFile == "" {
			return err
		}
		in, err := c.Files.OpenFile(ctx, c.ExpandFile)
		if err != nil {
			return err
		}
		defer in.Close()
		if c.hasComplexColumns() {
			c.onSet, err = columnsOf[T](readOnSet[complex128](in, len(c.set), c.columns()))
		} else {
			c.onSet, err = columnsOf[T](readOnSet[float64](in, len(c.set), c.columns()))
		}
		return err
	})
}

func readOnSet[D crs.Scalar](in *input.File, rows, columns int) (crs.Dense[D], error) {
	d, err := matrixmarket.DecodeDense[D](in.Reader)
	if d.Rows == 1 && columns == 1 {
		d = vectors.Vector(d.Data)
	}
	if err == nil && (d.Rows != rows || d.Cols != columns) {
		err = input.Invalid(in.Name, "the solution on the set is %d x %d, and the set and the right-hand side call for %d x %d", d.Rows, d.Cols, rows, columns)
	}
	return d, input.Named(in.Name, err)
}

func (c *condensation[T]) eliminate(ctx context.Context) error {
	pinned := c.Given("ordering") && strings.EqualFold(c.Ordering, ordering.ND.String())
	if err := c.partial.FactorizePartial(ctx, c.a.Matrix, c.set, pinned, &c.config); err != nil {
		return err
	}
	c.a = c.partial.System()
	return c.repeat(0, func() error { return c.partial.Refactorize(ctx, c.a.Matrix) })
}

func (c *condensation[T]) reduceAndExpand(ctx context.Context) error {
	c.g = crs.NewDense[T](len(c.set), c.b.Cols)
	if c.ExpandFile == "" {
		c.onSet = crs.NewDense[T](len(c.set), c.b.Cols)
		for k := range c.onSet.Data {
			c.onSet.Data[k] = knownSolution[T](c.set[k/c.b.Cols], k%c.b.Cols)
		}
	}
	return engine.Do(&c.partial.Factor, "", func(e schur.Condenser[T]) error {
		defer func() { c.run.Count(engine.Solving, e.Work(engine.Solving, c.b.Cols)) }()
		c.s = e.Dense()
		return c.repeat(1, func() error {
			return c.run.Time(ctx, engine.Solving, func(ctx context.Context) error {
				if err := e.Reduce(ctx, c.g, c.b); err != nil {
					return err
				}
				return e.Expand(ctx, c.x, c.onSet, c.b)
			})
		})
	})
}

// check tests S, g and the expansion at once: for any x2, A x is b, plus S x2 - g on the set.
func (c *condensation[T]) check(ctx context.Context) error {
	expected := vectors.Clone(c.b)
	_ = c.run.Extend(ctx, engine.Checking, func(context.Context) error { // which cannot fail
		for k, row := range c.set {
			for column := range expected.Cols {
				sum := -c.g.Data[k*c.g.Stride+column]
				for l, entry := range c.s.Data[k*c.s.Stride:][:c.s.Cols] {
					sum += entry * c.onSet.Data[l*c.onSet.Stride+column]
				}
				expected.Data[row*expected.Stride+column] += sum
			}
		}
		return nil
	})
	quality, err := c.measure(ctx, expected)
	if err != nil {
		return err
	}
	summary, err := c.partial.Summary(ctx)
	if err != nil {
		return err
	}
	c.run.Notef("Schur complement", "%d x %d", c.s.Rows, c.s.Cols)
	if c.run.Describe(summary); c.rhs != nil {
		c.noteRange(c.partial.CheckRange(ctx, c.x, expected, engine.Plain))
	}
	if len(summary.Warnings) == 0 && math.Pow(float64(len(c.set)), 3)/3 <= summary.Flops+1e9 {
		if err := c.run.Extend(ctx, engine.Checking, c.probeComplement); err != nil {
			return err
		}
	}
	return c.conclude(ctx, c.s, quality, engine.Tolerance[T]())
}

// probeComplement warns if the whole matrix is singular to rounding, and so S is. That takes a factor of S, which the
// caller allows only where it costs no more than S did.
func (c *condensation[T]) probeComplement(ctx context.Context) error {
	size := len(c.set)
	start, columns := make([]int, size+1), make([]int, size*size)
	for k := range columns {
		start[k/size+1], columns[k] = k+1, k%size
	}
	s, err := crs.New(size, size, start, columns, c.s.Data)
	if err != nil {
		return err
	}
	if !c.a.Hermitian {
		return c.probeAlone(ctx, s)
	}
	f, err := tacho.Factorize(ctx, s, &tacho.Options{Triangle: crs.Upper, Threads: c.Files.Threads, Refinement: tacho.NoRefinement, Ordering: []ordering.Option{ordering.WithMethod(ordering.Natural)}})
	nullRow := 0
	if err == nil {
		nullRow, err = c.checker().NullRow(ctx, func(ctx context.Context, x, b crs.Dense[T]) error {
			g := crs.NewDense[T](size, 1)
			return cmp.Or(c.partial.Reduce(ctx, g, b), f.SolveMany(ctx, g, g), c.partial.Expand(ctx, x, g, b))
		}, nil)
	}
	return c.warnIfSingular(ctx, nullRow, err)
}

// probeAlone asks S itself, since the whole matrix would take adjoint solves. Cancellation in S can escape it.
func (c *condensation[T]) probeAlone(ctx context.Context, s *crs.Matrix[T]) error {
	f, err := tacho.Factorize(ctx, s, &tacho.Options{Method: tacho.LU, Threads: c.Files.Threads})
	nullRow := 0
	if err == nil {
		nullRow, err = handleOf(f).NullRow(ctx)
	}
	return c.warnIfSingular(ctx, nullRow, err)
}

func (c *condensation[T]) warnIfSingular(ctx context.Context, nullRow int, err error) error {
	if _, singular := errors.AsType[*factor.SingularError](err); singular || err == nil && nullRow >= 0 {
		c.run.Warnf(factor.Singular, "the matrix is singular to rounding, and so is the complement: it is right, but a solve with it may have no correct digit")
	}
	return ctx.Err()
}
