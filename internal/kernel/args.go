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
// its diagonal.
type Tile[T Number] struct {
	A, B, C              *T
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

// A Sweep multiplies a vector by a matrix M that is stored as Strips strips of Depth rows of one vector each,
// then one strip of Depth rows of Tail elements. Assembly reads, and ignores, up to a vector past the tail.
//
//	Forward:  Wide -= M' Narrow, in whole vectors: the lanes past the tail are rewritten unchanged
//	Backward: Narrow -= M Wide
type Sweep[T Number] struct {
	M, Narrow, Wide     *T
	Depth, Strips, Tail int
	Ahead               int // the distance of the prefetch from M's current entry, in bytes: Backward walks down
	Sums                *T  // Backward's workspace: Depth vectors

	tailMask *uint32
	pairs    int // strips j and j+pairs are read side by side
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
