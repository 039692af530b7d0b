package job

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/machine"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
)

// A Func does a command's work on the file run.Matrix, and sets the keys that it knows.
type Func func(ctx context.Context, s *Settings, run *report.Run) error

// A FailedCheck is the error of a job whose result is to be printed all the same.
type FailedCheck struct{ Err error }

func (e *FailedCheck) Error() string { return e.Err.Error() }
func (e *FailedCheck) Unwrap() error { return e.Err }

// ErrNotSingle ends the message about a value that single precision cannot hold.
var ErrNotSingle = errors.New("does not fit in single precision; --precision double or mixed takes it")

// A job is the open files of one run, whose headers tell the type to compute in.
type job struct {
	*Settings
	run         *report.Run
	matrix, rhs *input.File
	saved       *factorfile.File // in place of the matrix
	// config is the choices that the flags and the files have made so far.
	config        method.Config
	takesAnyShape bool
	// signs, set and weights are read by the first run that needs them.
	signs, set []int
	later      bool // the run only gives samples
	weights    []float64
	// changedRows are those of the matrix after --update.
	changedRows int
	// earlierPeak is the memory that the process had reached before this job, under --scratch.
	earlierPeak int64
}

// with opens the matrix and the right-hand sides for the time of body.
func (s *Settings) with(ctx context.Context, run *report.Run, takesSaved bool, body func(context.Context, *job) error) error {
	j := &job{Settings: s, run: run, config: method.Config{Limits: engine.Limits{Threads: s.Files.Threads, MaxMemory: s.MaxMemory}, OrderOptions: s.orderOptions()}}
	if s.Scratch != "" {
		if _, err := scratch.Check(s.Scratch, 0); err != nil {
			return err
		}
		j.earlierPeak = memory.PeakRSS()
	}
	var opened io.Closer = io.NopCloser(nil)
	defer func() {
		for _, in := range []*input.File{j.matrix, j.rhs} {
			if in != nil {
				in.Close()
			}
		}
		opened.Close()
	}()
	reading, counted := tally.Start(ctx) // a file keeps the context that it was opened in
	defer func() { run.Spend(engine.Reading, counted.Counts()) }()
	if err := run.Extend(ctx, engine.Reading, func(context.Context) (err error) {
		ctx := reading
		if takesSaved && !strings.HasPrefix(run.Matrix, gallery.Prefix) {
			err = j.openEither(ctx, &opened)
		} else {
			j.matrix, err = s.Files.Open(ctx, run.Matrix)
		}
		if err == nil && s.RHSFile != "" {
			j.rhs, err = s.Files.OpenFile(ctx, s.RHSFile)
		}
		return err
	}); err != nil {
		return err
	}
	if err := body(engine.Watched(ctx, run), j); err != nil {
		return err
	}
	return j.measureDisk(ctx)
}

// openEither tells a saved factor from a matrix by its first bytes. A pipe can be opened only once.
func (j *job) openEither(ctx context.Context, opened *io.Closer) (err error) {
	r, name, first := j.Files.Stdin, j.run.Matrix, make([]byte, factorfile.MagicBytes)
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		r, *opened = file, file
	}
	n, err := io.ReadFull(r, first)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	seeker, rewound := r.(io.Seeker)
	if rewound {
		_, err := seeker.Seek(-int64(n), io.SeekCurrent)
		rewound = err == nil
	}
	if !rewound {
		r = io.MultiReader(bytes.NewReader(first[:n]), r)
	}
	switch {
	case factorfile.Recognizes(first[:n]):
		j.saved, err = j.config.Open(r)
	case rewound:
		j.matrix, err = j.Files.Open(ctx, name)
	default:
		j.matrix, err = j.Files.OpenStream(ctx, name, r)
	}
	return err
}

// noteMatrix sets the keys of a matrix that has been read, with values of so many bytes, and reads its permutation.
// The least that reading does is to stream the file's bytes in, and the compressed rows out.
func (j *job) noteMatrix(ctx context.Context, p *crs.Pattern, triangle crs.Triangle, valueBytes int) error {
	var fileBytes int64
	if info, err := os.Stat(j.matrix.Name); err == nil && j.matrix.Name != "-" && info.Mode().IsRegular() {
		fileBytes = info.Size()
	}
	run := j.run
	rows, cols := p.Dims()
	if run.N = cols; rows != cols || j.Method == factor.LeastSquares {
		run.Rows = &rows
	}
	run.NNZA, run.Comment, j.config.Triangle = new(input.FullNNZ(p, triangle)), j.matrix.Header.Comment, triangle
	run.Count(engine.Reading, engine.Arithmetic[float64](0, perf.Traffic{Read: float64(fileBytes), Written: 8*float64(run.N+1) + float64(p.NNZ())*float64(8+valueBytes)}))
	if j.matrix.Reader == nil {
		run.Spend(engine.Reading, gallery.Effort(p))
	}
	if j.PermFile == "" {
		return nil
	}
	perm, err := j.Files.Permutation(ctx, j.PermFile, min(rows, cols))
	j.config.OrderOptions = append(j.config.OrderOptions, ordering.WithPermutation(perm))
	return err
}

// A numeric is a job in one of the four types.
type numeric interface {
	// in returns the job for another run, with what has been read so far.
	in(*job) numeric
	solve(context.Context) error
	invert(context.Context) error
	condense(context.Context) error
	iterate(context.Context) error
	solveTriangles(context.Context) error
}

// The jobs that compute with a matrix's values.
var (
	Solve          = inType(numeric.solve, true)
	Invert         = inType(numeric.invert, false)
	Condense       = inType(numeric.condense, false)
	Iterate        = inType(numeric.iterate, false)
	SolveTriangles = inType(numeric.solveTriangles, false)
)

func inType(body func(numeric, context.Context) error, mayTakeSaved bool) Func {
	return func(ctx context.Context, s *Settings, run *report.Run) error {
		return s.with(ctx, run, mayTakeSaved && s.Method == "", func(ctx context.Context, j *job) error {
			j.takesAnyShape = s.Method == factor.LeastSquares || mayTakeSaved && s.Method == "" && !s.Semidefinite
			typed := j.typed()
			err := j.eachRun(ctx, func(ctx context.Context, j *job) error {
				typed = typed.in(j)
				return body(typed, ctx)
			})
			if _, ok := errors.AsType[*factor.NotPositiveDefiniteError](err); ok && s.Precision == Single {
				return fmt.Errorf("in single precision, %w; --precision double may solve it", err)
			}
			return err
		})
	}
}

// typed returns the job in the type of its matrix. A real one takes each complex right-hand side as two real ones.
func (j *job) typed() numeric {
	complexRHS := j.rhs != nil && j.rhs.IsComplex()
	switch saved, single := j.saved, j.Precision == Single; {
	case saved != nil && saved.MatrixType == factorfile.Complex64, saved == nil && j.matrix.IsComplex() && single:
		return &typed[complex64]{job: j}
	case saved != nil && saved.MatrixType == factorfile.Complex128, saved == nil && j.matrix.IsComplex():
		return &typed[complex128]{job: j}
	case saved != nil && saved.MatrixType == factorfile.Float32, saved == nil && single:
		return &typed[float32]{job: j, byParts: complexRHS}
	}
	return &typed[float64]{job: j, byParts: complexRHS}
}

// A typed is a job with its numbers.
type typed[T crs.Scalar] struct {
	*job
	a       refine.System[T]
	b, x    crs.Dense[T]
	onSet   crs.Dense[T] // of a Schur complement: the solution from --expand, or else the known one
	byParts bool         // T is real, and each two columns stand for a complex one
	// refinable says that refinement should have made the componentwise error small.
	refinable  bool
	outOfRange error  // of a singular matrix
	hash       string // of the result, if it is known
	changes    *changes[T]
	meanwhile  func() // a part of the check that another thread can do while b is made
	// unstage, if not nil, ends the staging of the values on a back end.
	unstage func()
	// dealt, if not nil, is the back end whose ranks hold the matrix.
	dealt *engine.Backend
}

func (j *typed[T]) in(run *job) numeric {
	again := &typed[T]{job: run, a: j.a, onSet: j.onSet, byParts: j.byParts, dealt: j.dealt}
	if again.changes = j.changes; j.changes != nil {
		again.a = j.changes.before
	}
	if j.rhs != nil {
		again.b = j.b
	}
	return again
}

// read reads the matrix, and the right-hand sides if they are in a file, unless an earlier run has.
func (j *typed[T]) read(ctx context.Context) error {
	if j.a.Matrix != nil || j.a.Shares != nil {
		return nil
	}
	return j.run.Extend(ctx, engine.Reading, func(ctx context.Context) (err error) {
		switch {
		case !scalar.IsSingle[T]():
			j.a.Matrix, j.a.Triangle, err = input.System[T](j.matrix, j.Triangle, j.takesAnyShape)
		case scalar.IsComplex[T]():
			j.a.Matrix, j.a.Triangle, err = readRounded[T, complex128](j.matrix, j.Triangle, j.takesAnyShape)
		default:
			j.a.Matrix, j.a.Triangle, err = readRounded[T, float64](j.matrix, j.Triangle, j.takesAnyShape)
		}
		if err == nil && (j.Method == factor.LU || j.Method == factor.LeastSquares) && j.a.Triangle != 0 {
			j.a.Matrix, err = j.a.Matrix.Hermitian(j.a.Triangle)
			j.a.Triangle = 0
		}
		if j.a.Hermitian = true; err != nil {
			return err
		}
		if err := j.noteMatrix(ctx, j.a.Matrix.Pattern(), j.a.Triangle, scalar.Size[T]()); err != nil {
			return err
		}
		return j.readVectors(ctx)
	})
}

// readRounded reads in double precision D and then rounds, so that a value that does not fit is named, not lost.
func readRounded[T, D crs.Scalar](in *input.File, triangle crs.Triangle, anyShape bool) (*crs.Matrix[T], crs.Triangle, error) {
	m, held, err := input.System[D](in, triangle, anyShape)
	if err != nil {
		return nil, 0, err
	}
	start, columns := m.Pattern().Arrays()
	for i, end := range start[1:] {
		largest, at := 0.0, 0
		for p := start[i]; p < end; p++ {
			if size := scalar.Abs(m.Values()[p]); size > largest {
				largest, at = size, p
			}
		}
		if !fitsSingle(largest) {
			return nil, 0, fmt.Errorf("entry (%d, %d), %g, %w", i+1, columns[at]+1, m.Values()[at], ErrNotSingle)
		}
	}
	return crs.Convert[T](m), held, nil
}

// fitsSingle takes the largest modulus of a row or a column: its smaller entries may underflow without harm.
// What is not finite is left to the factorization.
func fitsSingle(largest float64) bool {
	const leastNormal = 0x1p-126
	return largest == 0 || !scalar.IsFinite(largest) || largest >= leastNormal && largest <= math.MaxFloat32
}

// columns counts the right-hand sides as the user does.
func (j *typed[T]) columns() int {
	if j.byParts {
		return j.b.Cols / 2
	}
	return j.b.Cols
}

func (j *typed[T]) hasComplexColumns() bool { return j.byParts || scalar.IsComplex[T]() }

// lengths returns the rows of b and of x.
func (j *job) lengths() (b, x int) {
	if j.run.Rows == nil {
		return max(j.run.N, j.changedRows), max(j.run.N, j.changedRows)
	}
	if j.op() != engine.Plain {
		return j.run.N, *j.run.Rows
	}
	return *j.run.Rows, j.run.N
}

func (j *typed[T]) readRightHandSides() (err error) {
	rows, _ := j.lengths()
	switch {
	case j.rhs == nil || j.b.Data != nil:
	case j.hasComplexColumns():
		j.b, err = columnsOf[T](input.RightHandSides[complex128](j.rhs, rows))
	default:
		j.b, err = columnsOf[T](input.RightHandSides[float64](j.rhs, rows))
	}
	return err
}

// columnsOf views columns that were read in double precision as T, and rounds them if they must be and fit.
func columnsOf[T, D crs.Scalar](d crs.Dense[D], err error) (crs.Dense[T], error) {
	if err != nil || !scalar.IsSingle[T]() {
		return vectors.Reinterpret[T](d), err
	}
	for c, largest := range vectors.Norms(nil, d) {
		if !fitsSingle(largest) {
			return crs.Dense[T]{}, fmt.Errorf("right-hand side %d, of size %g, %w", c+1, largest, ErrNotSingle)
		}
	}
	parts := vectors.Reinterpret[float64](d)
	rounded := crs.NewDense[float32](parts.Rows, parts.Cols)
	for k := range rounded.Data {
		rounded.Data[k] = float32(parts.Data[k])
	}
	return vectors.Reinterpret[T](rounded), nil
}

// write writes columns as they were read.
func (j *typed[T]) write(ctx context.Context, path string, d crs.Dense[T]) error {
	switch {
	case !j.byParts:
		return writeDense(ctx, j.Out, path, d)
	case scalar.IsSingle[T]():
		return writeDense(ctx, j.Out, path, vectors.Reinterpret[complex64](d))
	}
	return writeDense(ctx, j.Out, path, vectors.Reinterpret[complex128](d))
}

// knownPeriod rows on, the known solution repeats.
const knownPeriod = 17 * 11

// knownSolution is entry (i, j) of the solution from which right-hand sides are made. It is exact in every type.
func knownSolution[T crs.Scalar](i, j int) T {
	return scalar.From[T](complex(1+float64((7*i+13*j)%17)/16, float64((3*i+5*j)%11)/16))
}

// prepare allocates x, and makes b unless it was read. That is part of the check phase.
func (j *typed[T]) prepare(ctx context.Context) error {
	rows, n := j.lengths()
	columns, blocks := j.b.Cols, 1.0
	if j.rhs == nil {
		columns, blocks = j.NRHS, 2
	}
	if needed, available, ok := memory.Fits(blocks * float64(max(rows, n, 1)) * float64(columns) * float64(scalar.Size[T]())); !ok {
		return &crs.LimitError{What: "the block of right-hand sides", Needed: needed, Available: available}
	}
	defer func() {
		j.run.NRHS = j.columns()
		j.run.Spend(engine.Checking, machine.PreparationEffort(j.a, columns, j.rhs == nil))
	}()
	return j.run.Extend(ctx, engine.Checking, func(context.Context) error {
		j.x = crs.Dense[T]{Rows: n, Cols: columns, Stride: columns, Data: memory.Zeros[T](n * columns)} // so no solve touches it first
		if j.rhs != nil {
			return nil
		}
		var other sync.WaitGroup
		defer other.Wait()
		if j.meanwhile != nil {
			other.Go(j.meanwhile)
		}
		j.b = crs.Dense[T]{Rows: rows, Cols: columns, Stride: columns, Data: memory.Zeros[T](rows * columns)}
		if j.multiplyKnown(-1); vectors.CheckFinite(j.b) != nil { // the matrix is near the end of the range
			clear(j.b.Data)
			j.multiplyKnown(-0x1p-32)
		}
		return nil
	})
}

// multiplyKnown takes from b the product of A and a multiple of the known solution.
func (j *typed[T]) multiplyKnown(multiple T) {
	filled := min(j.x.Rows, knownPeriod) * j.x.Cols
	for k := range filled {
		j.x.Data[k] = multiple * knownSolution[T](k/j.x.Cols, k%j.x.Cols)
	}
	for filled < len(j.x.Data) {
		filled += copy(j.x.Data[filled:], j.x.Data[:filled])
	}
	a := j.a
	if j.op() != engine.Plain {
		a = a.Transposed(j.Adjoint)
	}
	a.Subtract(j.b, j.x, j.Files.Threads)
}

// repeat runs a step as often as --repeat says, and so many times more.
func (s *Settings) repeat(more int, step func() error) (err error) {
	for r := -more; r < s.Repeat && err == nil; r++ {
		err = step()
	}
	return err
}

// checker is for solutions that are not refined.
func (j *typed[T]) checker() refine.Checker[T] {
	return refine.Checker[T]{System: j.a, Threads: j.Files.Threads, Rowwise: true}
}

// measure checks X in A X = B without a factor, as the check phase.
func (j *typed[T]) measure(ctx context.Context, b crs.Dense[T]) (quality factor.Refinement, err error) {
	err = j.run.Extend(ctx, engine.Checking, func(ctx context.Context) (err error) {
		quality, err = j.checker().Refine(ctx, nil, j.x, b, 0)
		return err
	})
	j.run.Count(engine.Checking, engine.CheckWork(j.a, b.Cols))
	return quality, err
}

// conclude hashes a result, and fails the job if its solution is not within the tolerance, or means nothing.
func (j *typed[T]) conclude(ctx context.Context, result crs.Dense[T], quality factor.Refinement, tolerance float64) error {
	_ = j.run.Extend(ctx, engine.Checking, func(context.Context) error { // which cannot fail
		if j.run.SolutionSHA256 = j.hash; j.hash == "" {
			j.run.SolutionSHA256 = report.Hash(result)
		}
		return nil
	})
	if j.run.SetErrors(quality); j.run.Verbose {
		j.noteSmallSystem()
	}
	doubt, err := engine.Judge(quality, tolerance, j.refinable)
	if err = cmp.Or(j.outOfRange, err); err != nil {
		return &FailedCheck{err}
	}
	if doubt != "" {
		j.run.Warnf(factor.Inaccurate, "%s", doubt)
	}
	return nil
}

// noteSmallSystem prints a system of a few rows in full.
func (j *typed[T]) noteSmallSystem() {
	const printedRows = 12
	if j.run.N > printedRows || j.run.Rows != nil || j.b.Cols == 0 {
		return
	}
	a, err := j.a.Whole()
	for i := 0; i < j.run.N && err == nil; i++ {
		var row strings.Builder
		for c := range j.run.N {
			x := a.Matrix.At(i, c)
			if a.Triangle == crs.Upper && c < i || a.Triangle == crs.Lower && c > i {
				x = a.Mirror(a.Matrix.At(c, i))
			}
			fmt.Fprintf(&row, "%10.4g ", x)
		}
		j.run.Notef(fmt.Sprint("A | x | b, row ", i+1), "%s| %10.4g | %10.4g", &row, j.x.Data[i*j.x.Stride], j.b.Data[i*j.b.Stride])
	}
}

// serialCopy returns a job on the same system, with a run and a solution of its own, and the context that records them.
func (j *typed[T]) serialCopy(ctx context.Context) (context.Context, *typed[T]) {
	serial, base := *j, *j.job
	base.run = &report.Run{Progress: j.run.Progress}
	serial.job, serial.x = &base, crs.NewDense[T](j.x.Rows, j.x.Cols)
	return engine.Watched(ctx, base.run), &serial
}
