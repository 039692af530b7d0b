package trisolve

import (
	"context"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Compressed solves with a triangular matrix T in compressed rows. It holds a copy, and is safe for concurrent use.
type Compressed[T crs.Scalar] struct {
	// solver holds an upper T itself, and the conjugate transpose of a lower one.
	solver            *sparseblock.Solver[T]
	plain, transposed sparseblock.Sweeps
	width             int
}

// A SingularError names the first row whose diagonal entry is missing, zero, or so small that its reciprocal overflows.
type SingularError struct {
	Row     int
	Missing bool
}

func (e *SingularError) Error() string {
	if e.Missing {
		return fmt.Sprintf("the triangular matrix is singular: row %d has no diagonal entry", e.Row+1)
	}
	return fmt.Sprintf("the triangular matrix is singular: the diagonal entry of row %d is zero, or too small to divide by", e.Row+1)
}

// NewCompressed prepares solves with t, which is [crs.Upper] or [crs.Lower] triangular.
//
// It gives a [*crs.NotSquareError], a [*crs.NotFiniteError], a [*SingularError], or a [*crs.ShapeError] for a nonzero
// outside the triangle. [crs.Matrix.Triangle] takes one triangle of a matrix that has both.
func NewCompressed[T crs.Scalar](t *crs.Matrix[T], triangle crs.Triangle, opts ...Option) (*Compressed[T], error) {
	if t.Pattern() == nil {
		return nil, &crs.ShapeError{Reason: "the matrix is nil"}
	}
	c := configure(opts)
	if err := checkTriangular(t, triangle); err != nil {
		return nil, err
	}
	n, _ := t.Dims()
	tree, err := c.tree(n)
	if err != nil {
		return nil, err
	}
	s := &Compressed[T]{plain: sparseblock.Backward, transposed: sparseblock.Forward, width: c.width}
	if triangle == crs.Lower {
		t, s.plain, s.transposed = t.ConjTranspose(), s.transposed, s.plain
	}
	pattern, values, err := pack(t)
	if err != nil {
		return nil, err
	}
	cuts := sparseblock.CoarseCuts(pattern, tree, sparseblock.Grain(len(values), c.threads))
	s.solver = &sparseblock.Solver[T]{Layout: sparseblock.NewLayout(pattern, cuts, c.threads), Values: values, Threads: c.threads}
	return s, nil
}

func checkTriangular[T crs.Scalar](t *crs.Matrix[T], triangle crs.Triangle) error {
	switch rows, cols := t.Dims(); {
	case rows != cols:
		return &crs.NotSquareError{Rows: rows, Cols: cols}
	case rows > graph.MaxVertices:
		return &crs.LimitError{What: "the triangular matrix", Needed: int64(rows), Available: graph.MaxVertices, Unit: "rows"}
	case triangle != crs.Lower && triangle != crs.Upper:
		return &crs.ShapeError{Reason: "the triangle is neither Lower nor Upper"}
	}
	if err := t.CheckFinite(); err != nil {
		return err
	}
	start, columns := t.Pattern().Arrays()
	for i, end := range start[1:] {
		for e := start[i]; e < end; e++ {
			if j := columns[e]; (triangle == crs.Upper && j < i || triangle == crs.Lower && j > i) && t.Values()[e] != 0 {
				return &crs.ShapeError{Reason: fmt.Sprintf("the matrix is not %v triangular: entry (%d, %d) is not zero", triangle, i+1, j+1)}
			}
		}
	}
	return nil
}

// pack copies the upper triangle, with narrow indices and the reciprocals of the diagonal.
func pack[T crs.Scalar](u *crs.Matrix[T]) (*sparseblock.Pattern, []T, error) {
	start, columns := u.Pattern().Arrays()
	p := &sparseblock.Pattern{Start: make([]int, len(start)), Columns: make([]int32, 0, u.NNZ())}
	values := make([]T, 0, u.NNZ())
	for i, end := range start[1:] {
		e := start[i]
		for e < end && columns[e] < i {
			e++
		}
		if e == end || columns[e] != i {
			return nil, nil, &SingularError{Row: i, Missing: true}
		}
		reciprocal := 1 / u.Values()[e]
		if !scalar.IsFinite(reciprocal) {
			return nil, nil, &SingularError{Row: i}
		}
		values = append(append(values, reciprocal), u.Values()[e+1:end]...)
		for _, j := range columns[e:end] {
			p.Columns = append(p.Columns, int32(j))
		}
		p.Start[i+1] = len(values)
	}
	return p, values, nil
}

// Solve sets x = inv(T) b. The two may overlap.
//
// A right-hand side that is not finite gives a [*crs.NotFiniteError], and a solution that is not gives [ErrOverflow].
func (s *Compressed[T]) Solve(x, b []T) error {
	return s.SolveMany(context.Background(), vectors.Vector(x), vectors.Vector(b))
}

// SolveTransposed sets x = inv(T') b, where ' is the conjugate transpose. The two may overlap.
func (s *Compressed[T]) SolveTransposed(x, b []T) error {
	return s.SolveTransposedMany(context.Background(), vectors.Vector(x), vectors.Vector(b))
}

// SolveMany is [Compressed.Solve] for each column of B.
func (s *Compressed[T]) SolveMany(ctx context.Context, x, b crs.Dense[T]) error {
	return s.solver.Solve(ctx, x, b, s.plain, s.width)
}

// SolveTransposedMany is [Compressed.SolveTransposed] for each column of B.
func (s *Compressed[T]) SolveTransposedMany(ctx context.Context, x, b crs.Dense[T]) error {
	return s.solver.Solve(ctx, x, b, s.transposed, s.width)
}

// ErrOverflow is the error of a solve whose solution is too large for its type. It is cholesky.ErrOverflow too.
var ErrOverflow = factor.ErrOverflow
