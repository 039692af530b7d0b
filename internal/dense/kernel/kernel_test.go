package kernel

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A trial runs a kernel and its twin on copies of one random memory, and compares all of it.
type trial[T Number] struct {
	*testing.T
	*rand.Rand
	set, twin *Set[T]
	memory    []T
}

const region = 20000 // each operand has this much memory

func (t *trial[T]) compare(run func(s *Set[T], a, b, c []T)) {
	t.Helper()
	got, want := slices.Clone(t.memory), slices.Clone(t.memory)
	run(t.set, got, got[region:], got[2*region:])
	run(t.twin, want, want[region:], want[2*region:])
	for i := range got {
		if got[i] != want[i] && !(scalar.Abs(got[i]-want[i]) <= 500*scalar.Roundoff[T]()*(1+scalar.Abs(want[i]))) {
			t.Fatalf("element %d is %v, and the twin's is %v", i, got[i], want[i])
		}
	}
}

func (t *trial[T]) tile() {
	lanes := t.set.Lanes
	args := Tile[T]{
		Rows: 1 + t.IntN(3*t.set.Rows), Vectors: 1 + t.IntN(8), Depth: t.IntN(40), Mode: Mode(t.IntN(3)), Conjugate: t.IntN(2),
		AStep: 1 + t.IntN(20), ARow: 1 + t.IntN(20), AJump: t.IntN(9), ANext0: t.IntN(50), ANext1: t.IntN(50),
		BStep: t.IntN(30), BVec: t.IntN(99), CRow: 8*lanes + t.IntN(3), CVec: lanes, FetchStep: 64,
	}
	if args.Mode == Solve {
		args.Rows = 1 + t.IntN(t.set.Rows)
	}
	t.compare(func(s *Set[T], a, b, c []T) {
		args.A, args.B, args.C = &a[0], &b[0], &c[0]
		s.Tile(&args)
	})
}

func (t *trial[T]) factor() {
	lanes, lane := t.set.Lanes, t.set.Rows*t.IntN(t.set.Lanes/t.set.Rows)
	args := Tile[T]{Rows: 1 + t.IntN(t.set.Rows), Vectors: 1 + t.IntN(8), Depth: t.IntN(20), Mode: Factor, Conjugate: 1,
		AStep: lanes, ARow: 1, BStep: lanes, BVec: 40 * lanes, CRow: lanes, CVec: 40 * lanes}
	t.compare(func(s *Set[T], a, b, _ []T) {
		args.A, args.B, args.C, args.Pivots = &a[lane], &a[0], &a[args.Depth*lanes], &b[0]
		for i := range args.Rows {
			a[(args.Depth+i)*lanes+lane+i] += 20
		}
		s.Tile(&args)
		for i := range args.Rows {
			clear(a[(args.Depth+i)*lanes:][:lane+i]) // what is under the diagonal means nothing
		}
	})
}

func (t *trial[T]) stripe() {
	lanes := t.set.Lanes
	args := Tile[T]{
		Rows: 1 + t.IntN(t.set.Rows), Vectors: 1 + t.IntN(8), Depth: t.IntN(90), Mode: Mode(t.IntN(2)), Conjugate: t.IntN(2),
		AStep: 1 + t.IntN(20), ARow: 1 + t.IntN(20), BStep: lanes, BVec: t.IntN(99), CRow: 8*lanes + t.IntN(3), CVec: lanes,
	}
	t.compare(func(s *Set[T], a, b, c []T) {
		args.A, args.B, args.C = &a[0], &b[0], &c[0]
		s.Stripe(&args)
	})
}

func (t *trial[T]) rel(n int) []int32 {
	rel := make([]int32, n)
	for i, r := range t.Perm(n) {
		rel[i] = int32(r) + 2
	}
	return rel
}

func (t *trial[T]) expand() {
	rel, segments := t.rel(20), make([]Segment, t.IntN(5)+1)
	for i := range segments {
		segments[i] = Segment{Src: t.Int32N(30), Dst: t.Int32N(5), Rows: t.Int32N(25)}
		for lane := range t.set.Lanes {
			segments[i].Mask |= LaneMask[T](lane) * t.Uint32N(2)
		}
	}
	args := Expand[T]{DstRow: 5 * t.set.Lanes, DstVec: t.set.Lanes, Origin: t.IntN(9), SrcRow: 50, Rel: &rel[0],
		First: t.IntN(9), Last: t.IntN(21), Segments: &segments[0], Count: len(segments)}
	t.compare(func(s *Set[T], a, b, _ []T) {
		args.Dst, args.Src = &a[0], &b[0]
		s.Expand(&args)
	})
}

func (t *trial[T]) sweep() {
	lanes := t.set.Lanes
	sums := make([]T, 64*lanes)
	args := Sweep[T]{Depth: t.IntN(3 * lanes), Columns: t.IntN(5 * lanes), Solves: t.IntN(2), Sums: &sums[0]}
	if t.IntN(4) == 0 { // mostly large enough for several streams
		args.Depth = 1 + t.IntN(12)
		args.Columns = (10_000 + t.IntN(9000)) / max(2, args.Depth) / (scalar.Size[T]() / 4)
	}
	if args.LastStep = args.Depth % lanes; args.LastStep > 0 && t.IntN(2) == 0 {
		args.LastStep = lanes
	}
	if t.IntN(2) == 0 {
		args.Index = &t.rel(args.Columns + 1)[0]
	}
	whole := args.Depth - args.Depth%lanes
	size := args.Solves*(whole*(whole+lanes)/2+args.Depth*args.LastStep) + args.Depth*args.Columns
	for _, sweep := range []func(*Set[T], *Sweep[T]){(*Set[T]).Forward, (*Set[T]).Backward} {
		t.compare(func(s *Set[T], a, b, c []T) {
			args.M, args.Narrow, args.Front, args.Wide, args.Parent = &a[0], &b[0], &c[0], &c[args.Depth], &b[100]
			for j := range args.Columns { // so that long sums stay near 1
				c[args.Depth+j] /= scalar.FromReal[T](1 + float64(args.Columns)/100)
			}
			a[size] /= 0 * a[size] // a NaN that must not leak
			sweep(s, &args)
			a[size] = 0
		})
		if slices.ContainsFunc(sums, func(x T) bool { return x != 0 }) {
			t.Fatal("a sweep leaves its sums behind")
		}
	}
}

func (t *trial[T]) copy() {
	args := Copy[T]{Rows: 1 + t.IntN(9), Vectors: 1 + t.IntN(5), DstRow: 1 + t.IntN(20), DstVec: 200, SrcRow: t.IntN(99), SrcVec: t.IntN(20), ScaleStep: t.IntN(2)}
	t.compare(func(s *Set[T], a, b, c []T) {
		args.Dst, args.Src, args.Scale = &a[0], &b[0], &c[0]
		s.Copy(&args)
	})
}

func (t *trial[T]) mix() {
	weights := make([]Weight[T], 1+t.IntN(9))
	for i := range weights {
		weights[i] = Weight[T]{t.memory[t.IntN(region)], t.memory[t.IntN(region)], int64(t.IntN(3) - 1)}
	}
	args := Mix[T]{Weights: &weights[0], Rows: len(weights), Vectors: 1 + t.IntN(5), DstRow: 20, DstVec: 200, SrcRow: t.IntN(99), SrcVec: t.IntN(20)}
	t.compare(func(s *Set[T], a, b, c []T) {
		args.Dst, args.Src, args.Squares = &a[0], &b[100], &c[0]
		s.Mix(&args)
	})
}

func (t *trial[T]) reflect() {
	args := Reflect[T]{Rows: 1 + t.IntN(5), Vectors: t.IntN(9), Rank: 1 << t.IntN(4), UVec: 100, UGrowth: t.IntN(9), XRow: 200, Dry: t.IntN(4) / 3}
	t.compare(func(s *Set[T], a, b, c []T) {
		for mirror := range slices.Chunk(c[:args.Rows*(2+2*args.Rank)], 2+2*args.Rank) {
			mirror[0], mirror[1] = scalar.FromReal[T](scalar.Re(mirror[0])), scalar.FromReal[T](scalar.Re(mirror[1]))
		}
		args.U, args.X, args.Mirrors = &a[0], &b[0], &c[0]
		s.Reflect(&args)
	})
}

func (t *trial[T]) move() {
	rel := t.rel(12)
	args := Move[T]{Index: &rel[0], Ahead: &rel[0], Rows: t.IntN(13), Vectors: 1 + t.IntN(4), DenseRow: 70, IndexedRow: 90, Direction: Direction(t.IntN(3))}
	t.compare(func(s *Set[T], a, b, _ []T) {
		args.Dense, args.Indexed = &a[0], &b[0]
		s.Move(&args)
	})
}

func matchTwin[T Number](t *testing.T, name string) {
	set := Named[T](name)
	reference := twin[T](set.Lanes, set.Rows)
	tr := &trial[T]{t, rand.New(rand.NewPCG(1, 2)), set, &reference, make([]T, 3*region)}
	for i := range tr.memory {
		tr.memory[i] = scalar.From[T](complex(tr.Float64()-0.5, tr.Float64()-0.5))
	}
	for range 40 {
		tr.tile()
		tr.tile()
		tr.factor()
		tr.stripe()
		tr.expand()
		tr.sweep()
		tr.copy()
		tr.mix()
		tr.reflect()
		tr.move()
	}
}

func TestEveryVectorSetMatchesItsTwin(t *testing.T) {
	for _, name := range Names() {
		if name == "go" {
			continue // the tests of gemm and cholesky hold it to independent results
		}
		t.Run(name+"/float32", func(t *testing.T) { matchTwin[float32](t, name) })
		t.Run(name+"/float64", func(t *testing.T) { matchTwin[float64](t, name) })
		t.Run(name+"/complex64", func(t *testing.T) { matchTwin[complex64](t, name) })
		t.Run(name+"/complex128", func(t *testing.T) { matchTwin[complex128](t, name) })
	}
}

func TestEnvironmentForcesASetOrIsRefused(t *testing.T) {
	t.Setenv("TACHO_KERNEL", "go")
	if set, err := For[float32](); err != nil || set.Name != "go" {
		t.Fatalf("got %v, %v", set, err)
	}
	t.Setenv("TACHO_KERNEL", "sse9")
	if _, err := For[float64](); err == nil || !strings.Contains(err.Error(), "sse9") {
		t.Fatalf("got %v", err)
	}
}
