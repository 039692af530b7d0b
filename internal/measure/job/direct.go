package job

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/matrixmarket"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
	"github.com/tacho-solver/tacho/internal/method/lu"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/sealed"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/ordering"
)

// The one way to a solution by a complete factor: by any method, in any precision, on any back end, or from a file.

func (j *typed[T]) solve(ctx context.Context) error {
	f, quality, err := j.factorAndSolve(ctx, nil)
	if f != nil {
		defer f.Close()
	}
	if err == nil {
		err = j.conclude(ctx, j.x, quality, engine.Tolerance[T]())
	}
	if err == nil && j.SaveFactor != "" {
		err = cholesky.SaveFile(ctx, j.SaveFactor, f)
	}
	if err == nil && j.NullSpaceFile != "" {
		var basis crs.Dense[T]
		if basis, err = f.NullSpace(); err == nil {
			err = writeDense(ctx, j.Out, j.NullSpaceFile, basis)
		}
	}
	if err != nil {
		return err
	}
	return j.write(ctx, j.Output, j.x)
}

// factorAndSolve runs every phase, with a step of the caller's, if any, before the solves. The caller closes the factor.
func (j *typed[T]) factorAndSolve(ctx context.Context, between func(*tacho.Factor[T]) error) (f *tacho.Factor[T], quality factor.Refinement, err error) {
	var o tacho.Options
	mixed := j.Precision == Mixed
	if j.saved != nil {
		mixed = j.saved.IsMixed()
		f, err = j.load(ctx)
	} else if o, err = j.analyze(ctx); err == nil {
		f, err = j.factor(ctx, &o)
	}
	if j.unstage != nil {
		j.unstage()
		j.unstage = nil
	}
	if err == nil {
		err = j.change(ctx, f)
	}
	if err == nil && between != nil {
		err = between(f)
	}
	if j.backend == nil && task.Threads(j.Files.Threads) > 1 {
		j.meanwhile = func() { _, _ = handleOf(f).Facts() } // which are kept; the summary reports any error
	}
	if err == nil {
		err = j.prepare(ctx)
	}
	if err == nil {
		quality, err = j.solveWith(ctx, f, mixed)
	}
	if err == nil {
		err = j.inspect(ctx, f)
	}
	if err == nil && j.afterwards != nil {
		err = j.afterwards(ctx, j.run)
	}
	if err == nil && j.CompareSerial {
		err = j.compareSerial(ctx, o)
	}
	return f, quality, err
}

// refinement has only mixed precision refine within its solves, so that no check runs between the others' repeats.
func (j *job) refinement(mixed bool) int {
	if mixed && j.Refine > 0 {
		return j.Refine
	}
	return tacho.NoRefinement
}

// flagsOfMatrix are those that a saved factor has settled.
var flagsOfMatrix = []string{"triangle", "ordering", "perm", "treecut", "min-block-size", "prunecut", "seed", "factorizations", "precision", "compare-serial", "semidefinite", "null-space", "mpi"}

func (j *typed[T]) load(ctx context.Context) (f *tacho.Factor[T], err error) {
	if k := slices.IndexFunc(flagsOfMatrix, j.Given); k >= 0 {
		return nil, input.Usagef("--%s is for a matrix, and this is a saved factor", flagsOfMatrix[k])
	}
	if j.onGPU {
		return nil, input.Usagef("--device cuda is for a matrix, and this is a saved factor")
	}
	j.run.N = int(j.saved.Rows)
	if err := j.run.Extend(ctx, engine.Reading, j.readVectors); err != nil {
		return nil, err
	}
	err = j.within(ctx, engine.Reading, func(maxMemory int64) (err error) {
		f, err = tacho.Load[T](ctx, io.NewSectionReader(j.saved.SectionReader, 0, j.saved.Size()),
			&tacho.Options{Threads: j.Files.Threads, MaxMemory: maxMemory, ScratchDir: j.Scratch, Refinement: j.refinement(j.saved.IsMixed())})
		return err
	})
	if j.saved = nil; err == nil {
		j.a = handleOf(f).System()
		j.run.NNZA = new(j.a.NNZ())
	}
	return f, err
}

func handleOf[T crs.Scalar](f *tacho.Factor[T]) *method.Handle[T] {
	return (*sealed.Box[method.Handle[T]])(f).Open()
}

// releaseEntries is the size of a factor from which the garbage of the earlier phases is worth a collection.
// Each row counts as entriesPerRow.
const releaseEntries, entriesPerRow = 3 << 19, 12

// analyze runs the read, order and symbolic phases, and returns the options of a factorization.
func (j *typed[T]) analyze(ctx context.Context) (o tacho.Options, err error) {
	if err := j.read(ctx); err != nil {
		return o, err
	}
	if j.several && !j.later {
		start, columns := j.a.Matrix.Pattern().Arrays()
		j.run.Pattern = hash(hash(1, start), columns)
	}
	o = tacho.Options{Method: j.Method, Mixed: j.Precision == Mixed, Refinement: j.refinement(j.Precision == Mixed),
		Backend: j.backend, Threads: j.Files.Threads, ScratchDir: j.Scratch}
	if o.Backend != nil {
		o.Threads, ctx = j.rankThreads(), (*sealed.Box[engine.Backend])(o.Backend).Open().Ordering(ctx)
	}
	if o.Pivoting, err = j.pivoting(ctx); err != nil {
		return o, err
	}
	c := j.config
	pivots := o.Backend == nil || (*sealed.Box[engine.Backend])(o.Backend).Open().Pivots()
	if c.Method, c.Pivoting.Signs = j.Method, o.Pivoting.Signs; !pivots {
		c.Method = factor.Cholesky
	}
	if o.Semidefinite = j.Semidefinite; c.IsLeastSquares(j.a.Outline().Pattern()) || j.Semidefinite {
		if err = j.leaveAnalysis(ctx, &o); err == nil {
			err = j.deal(ctx, &o)
		}
		return o, err
	}
	if pivots && !j.QuasiDefinite && (j.Method == "" || j.Method == factor.LDL) {
		j.halveComplexSymmetric(ctx, &c)
	}
	if err := j.deal(ctx, &o); err != nil {
		return o, err
	}
	c.Backend = j.dealt
	if o.Backend != nil {
		j.unstage = engine.Staging((*sealed.Box[engine.Backend])(o.Backend).Open(), j.a.Matrix, o.Mixed)
	}
	structures, _, err := method.Prepare(ctx, j.a.Outline(), &c)
	if err != nil {
		return o, err
	}
	o.Analysis = new(tacho.Analysis)
	(*sealed.Box[method.Analysis])(o.Analysis).Open().Structures = structures
	structure := structures.Structure
	j.a = j.a.As(structures.Form())
	if structure == nil {
		j.noteGeneral(structures.General)
		return o, nil
	}
	if j.run.DrawAnalysis(structure); j.run.Verbose {
		used, blocks := structure.Ordering()
		noteBlockTree(j.run, (*ordering.Ordering)(symbolic.NewOrdered(nil, nil, used, blocks)))
		noteSupernodes(j.run, structure)
	}
	return o, nil
}

// dealtEntries make a matrix worth a collection, so that the analysis takes its place.
const dealtEntries = 1 << 18

// deal gives the rows to the ranks of an MPI job, as a part of reading, unless an earlier run has.
func (j *typed[T]) deal(ctx context.Context, o *tacho.Options) error {
	if j.world == nil {
		return nil
	}
	if j.dealt == nil {
		if err := j.run.Extend(ctx, engine.Reading, func(context.Context) (err error) {
			if j.dealt, err = deal(j.world, j.a.Matrix, o.Threads); err != nil {
				return err
			}
			if j.a = (refine.System[T]{Shares: j.dealt.Shares.(refine.Shares[T])}).As(j.a.Form); j.a.Stored() > dealtEntries {
				memory.Release()
			}
			return nil
		}); err != nil {
			return err
		}
	}
	o.Backend = (*tacho.Backend)(sealed.New(*j.dealt))
	return nil
}

// leaveAnalysis completes the options of a method that analyzes a matrix of its own making.
func (j *typed[T]) leaveAnalysis(ctx context.Context, o *tacho.Options) error {
	if o.Ordering, o.Triangle, j.a.Hermitian = j.config.OrderOptions, j.a.Triangle, j.Semidefinite; j.Semidefinite {
		return nil
	}
	if j.SaveFactor != "" || j.Cond {
		return input.Usagef("least squares takes neither --save-factor nor --cond")
	}
	o.Fit = &tacho.Fit{Damping: j.Damping, Weights: j.weights}
	if j.WeightsFile == "" || j.weights != nil {
		return nil
	}
	return j.run.Extend(ctx, engine.Reading, func(ctx context.Context) (err error) {
		rows, _ := j.a.Dims()
		j.weights, err = j.Files.Weights(ctx, j.WeightsFile, rows)
		o.Fit.Weights = j.weights
		return err
	})
}

// halveComplexSymmetric keeps one triangle of a file that is so, unless its values make it Hermitian too.
func (j *typed[T]) halveComplexSymmetric(ctx context.Context, c *method.Config) {
	if j.matrix.IsComplex() && j.matrix.Header.Symmetry == matrixmarket.Symmetric && j.a.Triangle == 0 && j.dealt == nil {
		_ = j.run.Extend(ctx, engine.Reading, func(context.Context) error { // which cannot fail
			if j.a.Matrix.CheckHermitian(j.Files.Threads) != nil {
				j.a = refine.System[T]{Matrix: j.a.Matrix.Triangle(crs.Upper, 0), Form: refine.Form{ComplexSymmetric: true, Triangle: crs.Upper}}
			}
			return nil
		})
	}
	if j.a.ComplexSymmetric {
		c.Symmetry, c.Triangle = method.ComplexSymmetric, j.a.Triangle
	}
}

// noteGeneral takes the news that the matrix goes to LU.
func (j *typed[T]) noteGeneral(analysis *lu.Analysis) {
	if j.run.Page {
		j.run.DrawMatrix(analysis.Pattern, 0, graph.Widen(analysis.Rows))
	}
	if j.Method != "" || len(analysis.Ends) < j.run.N {
		return
	}
	if unequal, ok := errors.AsType[*crs.NotSymmetricError](j.a.As(refine.Form{Hermitian: true}).Check(j.Files.Threads)); ok && unequal.OnlyTriangle != 0 {
		j.run.Warnf("triangle", "the matrix is triangular, and is solved as such; pass --triangle %v if it stands for a symmetric matrix", unequal.OnlyTriangle)
	}
}

func (j *typed[T]) pivoting(ctx context.Context) (p tacho.Pivoting, err error) {
	if !j.QuasiDefinite {
		return tacho.Pivoting{Threshold: j.Threshold}, nil
	}
	p.Regularization = j.Regularization
	err = j.run.Extend(ctx, engine.Reading, func(ctx context.Context) (err error) {
		if j.SignsFile == "" {
			j.signs = indefinite.DiagonalSigns(j.a)
		} else if j.signs == nil {
			j.signs, err = j.Files.Signs(ctx, j.SignsFile, j.run.N)
		}
		p.Signs = j.signs
		return err
	})
	return p, err
}

// factor runs the first factorization, and then those of --repeat.
func (j *typed[T]) factor(ctx context.Context, o *tacho.Options) (*tacho.Factor[T], error) {
	nnz := int64(j.a.Stored())
	if o.Analysis != nil {
		nnz, _ = o.Analysis.Counts()
	}
	if nnz+entriesPerRow*int64(j.run.N) > releaseEntries && !j.onGPU {
		ctx = memory.Collecting(ctx)
	}
	var f *tacho.Factor[T]
	if err := j.within(ctx, engine.Analyzing, func(maxMemory int64) (err error) {
		o.MaxMemory = maxMemory
		f, err = tacho.Factorize(ctx, j.a.Outline(), o)
		return err
	}); err != nil {
		return nil, err
	}
	return f, j.repeat(0, func() error { return f.Refactorize(ctx, j.a.Matrix) })
}

// solveWith runs the solves, and measures and refines the last.
func (j *typed[T]) solveWith(ctx context.Context, f *tacho.Factor[T], refined bool) (quality factor.Refinement, err error) {
	solve := map[engine.Op]refine.Solver[T]{engine.Plain: f.SolveMany, engine.Transposed: f.SolveTransposed, engine.Adjoint: f.SolveAdjoint}[j.op()]
	if sparse := j.sparseSolver(ctx, f, refined); sparse != nil {
		solve = sparse
	}
	err = j.repeat(1, func() error {
		err := solve(ctx, j.x, j.b)
		if _, inaccurate := errors.AsType[*factor.AccuracyError](err); inaccurate {
			return nil // the result is printed first
		}
		return err
	})
	if err != nil {
		return quality, err
	}
	// The residual takes one thread, so the probe and the hash run beside it. All three are kept for later.
	err = j.run.Extend(ctx, engine.Checking, func(ctx context.Context) error {
		var others sync.WaitGroup
		defer others.Wait()
		if j.meanwhile != nil && !refined {
			others.Go(func() { _, _ = handleOf(f).NullRow(ctx) }) // the summary reports any error
		}
		quality, err = handleOf(f).Refine(ctx, j.x, j.b, j.op(), 0)
		if j.Refine == 0 || refined || !refine.CallsForStep[T](quality) {
			j.hash = report.Hash(j.x)
		}
		return err
	})
	if err == nil && j.hash == "" {
		quality, err = handleOf(f).Refine(ctx, j.x, j.b, j.op(), j.Refine)
	}
	return quality, err
}

// inspect sets what the factor tells of its matrix, and does --cond.
func (j *typed[T]) inspect(ctx context.Context, f *tacho.Factor[T]) error {
	if j.Cond {
		estimate, err := f.Condition(ctx)
		if err != nil {
			return err
		}
		if j.run.Condition = &estimate; math.IsInf(estimate, 1) {
			j.run.Warnf(factor.Inaccurate, "the condition number overflows")
		}
	}
	summary, err := handleOf(f).Summary(ctx)
	if err != nil {
		return err
	}
	j.noteScratch(summary.ScratchBytes)
	if j.run.Describe(summary); j.Semidefinite {
		j.run.SetRank(summary)
	}
	nullRow, err := handleOf(f).NullRow(ctx)
	j.refinable = j.Refine > 0 && !scalar.IsSingle[T]() && nullRow < 0
	j.noteRange(handleOf(f).CheckRange(ctx, j.x, j.b, j.op()))
	if j.run.Count(engine.Checking, handleOf(f).Work(engine.Checking, j.b.Cols)); j.meanwhile != nil {
		j.run.Overlap(engine.Checking, 1.5) // two at a time, of unequal lengths
	}
	if err != nil {
		return err
	}
	return j.survey(ctx, f, summary)
}

// noteRange keeps the outcome of a check of the range, with its column as the user counts.
func (j *typed[T]) noteRange(err error) {
	if outside, ok := errors.AsType[*factor.InconsistentError](err); ok && j.byParts {
		outside.Column /= 2
	}
	j.outOfRange = err
}

// compareSerial repeats the factorizations and the solves on one thread.
func (j *typed[T]) compareSerial(ctx context.Context, o tacho.Options) error {
	ctx, serial := j.serialCopy(ctx)
	o.Threads, serial.meanwhile, serial.hash = 1, nil, ""
	if j.changes != nil {
		serial.a = j.changes.before
	}
	f, err := serial.factor(ctx, &o)
	if err == nil {
		err = serial.change(ctx, f)
	}
	if err == nil {
		_, err = serial.solveWith(ctx, f, o.Mixed)
	}
	if err != nil {
		return err
	}
	for _, one := range serial.run.Phases {
		if one.Name != engine.Checking.String() {
			j.run.Notef("serial "+one.Name, "%s, a speed-up of %.2f", report.Seconds(one.Seconds), one.Seconds/j.run.Find(one.Name).Seconds)
		}
	}
	j.run.Notef("serial difference", "%g", vectors.LargestDifference(serial.x.Data, j.x.Data))
	return nil
}
