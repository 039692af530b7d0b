package factor

// A Method is a kind of factorization, under its name in the JSON results.
type Method string

// The methods. With ' for the conjugate transpose:
const (
	Cholesky     Method = "cholesky" // P A P' = U'U
	LDL          Method = "ldl"      // P A P' = U'DU, where D has blocks of order 1 and 2
	LU           Method = "lu"       // P A Q is block lower triangular, and each diagonal block is L U
	LeastSquares Method = "lsq"      // the shortest x of those that make |b - Ax| least
)

// A Summary is what a factor tells of itself and of its matrix.
type Summary struct {
	Method Method
	// Reason says why that method was taken. Like every text here, it is for people, and may change.
	Reason string

	Rows, Cols int
	// Rank is min(Rows, Cols) minus the Nullity, which only least squares and a semidefinite factor look for.
	// The determinant of the latter is the product of the eigenvalues that are not zero; least squares has none.
	Rank, Nullity int
	// Ordering is the name of the ordering's method, or "" for a factor that was loaded.
	Ordering string
	// NNZ and Flops are the ordering's counts: the entries of the factor, and the sum of its squared column counts.
	// For LU they are the entries of L, U and the blocks between, with one diagonal, and the multiplications and additions.
	NNZ   int64
	Flops float64
	// FillGrowth is the factor's stored entries for each row, over those before its first update or downdate, and 0 without
	// one. Reorder says that it has grown enough for a new factorization, with its new ordering, to pay. NNZ and Flops
	// then count the stored zeros of the fill too.
	FillGrowth float64
	Reorder    bool

	// Precision is "double", "single" or "mixed". Fallback says why mixed precision has become double, or is "".
	Precision, Fallback string
	// Threads is the most that a call uses, on each rank. Ranks is zero without MPI, and Device is "" without a GPU.
	Threads, Ranks int
	Device         string
	// ScratchBytes is the size of the factor's scratch file, or 0 for a factor in memory.
	ScratchBytes int64
	// HostBytes of a factor on a GPU lie in the host's memory, since the device cannot hold them.
	HostBytes int64

	// LogDet is the natural logarithm of the determinant's modulus, which neither overflows nor underflows.
	// The determinant, the inertia and the pivot have the precision of the factor, and include any regularization.
	LogDet float64
	// DeterminantSign is 1 or -1, but 0 for a complex matrix that is not Hermitian. DeterminantPhase is the argument, in radians.
	DeterminantSign  int
	DeterminantPhase float64
	// Inertia is zero unless the matrix is Hermitian.
	Inertia       Inertia
	SmallestPivot Pivot
	Pivoting      Pivoting

	// Warnings are the reasons to distrust a solution or this summary.
	Warnings []Warning

	_ struct{}
}

// Inertia counts the eigenvalues of a matrix by their signs.
type Inertia struct{ Positive, Negative, Zero int }

// A Pivot is what was left of a diagonal entry when its row was eliminated.
type Pivot struct {
	// Row is -1 for an empty matrix.
	Row int
	// Value is the pivot. Ratio is that over A's diagonal entry in a Cholesky factor. In LDL' it is the pivot's modulus
	// in the scaled matrix, whose rows have a largest entry of about 1; a 2 x 2 pivot counts as its two eigenvalues.
	// LU does likewise, and gives the modulus as the value.
	Value, Ratio float64
	// Tiny says that rounding errors alone may account for the pivot: the matrix is singular to working precision.
	Tiny bool
}

// Pivoting tells what a factorization did to find its pivots.
type Pivoting struct {
	// Pairs counts the 2 x 2 pivots.
	Pairs int
	// Delays counts the times that a row was passed on to a later supernode.
	Delays int
	// Replaced counts the pivots of a quasi-definite factorization that the regularization replaced.
	Replaced int
	// Stored counts the entries of U, with the zeros that supernodes store.
	Stored int64
	// Blocks counts the diagonal blocks of LU.
	Blocks int

	_ struct{}
}

// A Refinement tells how good a solution is.
type Refinement struct {
	// Steps counts the corrections that were computed.
	Steps int
	// BackwardError is the maximum over the columns of |b - Ax| / (|A| |x| + |b|), in the infinity norm.
	BackwardError float64
	// ComponentwiseError is the largest such ratio of a single row, with moduli for norms, and so does not depend on how
	// the rows are scaled. A row whose terms are mere rounding noise is held to the size of that noise's source.
	ComponentwiseError float64
	// ResidualNorm is the largest weighted |b - Ax|, in the 2-norm, of a least-squares solution. Its errors are those of
	// A'(b - Ax), over |A'| (|A| |x| + |b|): as it is, and with the columns of A scaled.
	ResidualNorm float64

	_ struct{}
}

// A Warning is a reason for doubt that is no error.
type Warning struct {
	Kind    WarningKind `json:"kind"`
	Message string      `json:"message"`

	_ struct{}
}

// A WarningKind is what a program can tell warnings by. Later releases may add kinds.
type WarningKind string

// The kinds of warnings.
const (
	Singular          WarningKind = "singular"    // the matrix is singular to rounding
	Inaccurate        WarningKind = "accuracy"    // a result has fewer correct digits than its type holds
	FellBack          WarningKind = "fallback"    // mixed precision has become double
	Regularized       WarningKind = "regularized" // pivots were replaced, so the factor is of another matrix
	UnsuitableScratch WarningKind = "scratch"     // the scratch directory is itself in memory, or will be too small
)

// Advice says what to change, and what that should gain.
type Advice struct {
	Kind    AdviceKind `json:"kind"`
	Message string     `json:"message"`
	// Seconds is the time of what the message names, and Expected what that should take after the change.
	Seconds  float64 `json:"seconds"`
	Expected float64 `json:"expected_seconds"`

	_ struct{}
}

// An AdviceKind is what a program can tell advice by: "ordering", "threads", "kernel", "busy", "precision", "analysis",
// "batch" or "device". Later releases may add kinds.
type AdviceKind string
