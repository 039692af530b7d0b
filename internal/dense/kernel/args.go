package kernel

// The generator reads these structs: every field takes 8 bytes, and assembly finds it by its name.
// All strides count elements. A "vector" is Set.Lanes adjacent elements.

// A Mode says what a [Tile] does with its product.
type Mode int

// The modes of a [Tile].
const (
	Subtract Mode = iota // C -= A'B
	Negate               // C = -A'B, without reading C
	Solve                // C = inv(T') (C - A'B)
	Factor               // the same, with T'T the square of C - A'B that lies at T
)

// A Tile is the product A'B of Rows rows by Vectors vectors, summed over Depth steps p.
//
// Rows go in groups of Set.Rows. From one group to the next, A moves by ANext0 and ANext1 in turn. Within a group,
//
//	A(p, i) = A[p*AStep + (p/Lanes)*AJump + i*ARow]
//	B(p, v) = B[p*BStep + v*BVec ...]
//	C(i, v) = C[i*CRow + v*CVec ...]
//
// Assembly reads a whole group of A even for fewer rows, and so needs that much memory to exist.
//
// [Solve] takes one group. Its upper triangle T(q, i) continues A at p = Depth + q, and holds the reciprocals of
// its diagonal. For [Factor], T lies in C's first vector, so A is conjugated, and Pivots gets the real part of each
// pivot. From one that is not positive and finite on, T's diagonal is NaN.
type Tile[T Number] struct {
	A, B, C, Pivots      *T
	Rows, Vectors, Depth int
	AStep, ARow, AJump   int
	ANext0, ANext1       int
	BStep, BVec          int
	CRow, CVec           int
	Mode                 Mode
	Conjugate            int // 1 takes the conjugate of A

	// Each Lanes steps of each register tile prefetch both addresses, and move them on by FetchStep bytes.
	Fetch0, Fetch1 uintptr
	FetchStep      int
}

// A Segment is the part of a source row that lands in one vector of the destination.
type Segment struct {
	Src  int32  // its first column in the source
	Dst  int32  // the vector's number in a destination row
	Rows int32  // it exists in the source rows before this one
	Mask uint32 // the lanes that it fills, in order: the sum of their Set.LaneMask
}

// An Expand is the extend-add of a sparse factorization. For each segment s and source row i in [First, Last), it adds
// to the vector at Dst[Rel[i]*DstRow + s.Dst*DstVec - Origin]. It reads a whole vector at Src[i*SrcRow + s.Src].
type Expand[T Number] struct {
	Dst, Src       *T
	DstRow, SrcRow int
	Rel            *int32
	DstVec, Origin int
	First, Last    int
	Segments       *Segment
	Count          int

	shuffles *shuffleTable
}

// A Sweep applies a panel of a factor to one right-hand side. The panel has Depth rows. If it Solves, it starts with an
// upper triangle T, in strips that end at the diagonal, which holds real reciprocals. Then come the Columns of a matrix
// N, in strips of one vector and a last, narrower one. Assembly reads, and ignores, up to a vector past the panel.
//
//	Forward:  Narrow = inv(transpose(T)) (Narrow + Front), Front = 0; Wide -= transpose(N) Narrow; Parent[Index] += Wide, Wide = 0
//	Backward: Wide = Parent[Index]; Narrow -= N Wide; Front = Narrow = inv(T) Narrow
//
// Without an Index, or a T, the steps that name it are left out. Wide and Front are read in whole vectors, and Forward
// rewrites the lanes past Columns unchanged.
type Sweep[T Number] struct {
	M, Narrow, Wide *T
	Front, Parent   *T
	Index           *int32
	Depth, Columns  int
	Solves          int // 1 or 0
	LastStep        int // the length of a row in T's last strip, or 0 if Lanes divides Depth
	Sums            *T  // Depth vectors of zeros, which are left so

	zeros *uint32
}

// A Copy sets Dst(i, v) = Scale[i*ScaleStep] Src(i, v), vector by vector and in each by ascending rows,
// so that rows narrower than a vector come out right.
type Copy[T Number] struct {
	Dst, Src, Scale *T
	Rows, Vectors   int
	DstRow, DstVec  int
	SrcRow, SrcVec  int
	ScaleStep       int
}

// A Weight is a row of a matrix whose diagonal blocks have the order 1 or 2: its diagonal entry, and the one that lies
// Step columns from that.
type Weight[T Number] struct {
	Own, Other T
	Step       int64
}

// A Mix sets Dst(i, v) = Own Src(i, v) + Other Src(i+Step, v) with the i-th of the Weights. It sets the vector at Squares
// to the sums of the squares of all that it wrote, lane by lane and part by part.
type Mix[T Number] struct {
	Dst, Src, Squares *T
	Weights           *Weight[T]
	Rows, Vectors     int
	DstRow, DstVec    int
	SrcRow, SrcVec    int
}

// MaxRank is the most rows of X in a [Reflect].
const MaxRank = 8

// A Reflect passes the Rank rows of X, which are 1, 2, 4 or 8, through the Rows rows u of some strips in turn. Each has a
// mirror of 2 + 2 Rank numbers: h and c, which are real, a row b and a column g.
//
//	v = c u + (h u + b X); X -= g (u + v); u = v, unless it is Dry
//
// The second strip starts UVec after the first, and each such distance is UGrowth longer than the last.
// Each strip prefetches a later one, and the last ones as much from Next on.
type Reflect[T Number] struct {
	U, X, Mirrors, Next *T
	Rows, Vectors, Rank int
	UVec, UGrowth, XRow int
	Dry                 int // 1 or 0
}

// A Direction says what a [Move] does.
type Direction int

// The directions of a [Move].
const (
	Gather     Direction = iota // Dense(i) = Indexed(Index[i])
	Scatter                     // Indexed(Index[i]) = Dense(i)
	ScatterAdd                  // Indexed(Index[i]) += Dense(i)
)

// A Move takes Rows rows of Vectors vectors between a dense block and chosen rows of another.
// With row i it prefetches Indexed(Ahead[i]).
type Move[T Number] struct {
	Dense, Indexed       *T
	Index, Ahead         *int32
	Rows, Vectors        int
	DenseRow, IndexedRow int
	Direction            Direction
}

// A Fetch prefetches Base[Index[i*IndexStep] * Stride] for each i under Count, and the Bytes from Start on.
// It never faults, and the Go twin does nothing.
type Fetch[T Number] struct {
	Base                     *T
	Index                    *int32
	Count, IndexStep, Stride int
	Start                    *T
	Bytes                    int
}
