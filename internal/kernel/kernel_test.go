package kernel

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/scalar"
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
	sums := make([]T, 20*MaxLanes)
	args := Sweep[T]{Depth: 1 + t.IntN(20), Strips: t.IntN(5), Tail: t.IntN(t.set.Lanes), Ahead: 512, Sums: &sums[0]}
	if t.IntN(4) == 0 {
		args.Depth, args.Strips = 19+t.IntN(2), 55+t.IntN(2) // two streams
	}
	for _, sweep := range []func(*Set[T], *Sweep[T]){(*Set[T]).Forward, (*Set[T]).Backward} {
		t.compare(func(s *Set[T], a, b, c []T) {
			args.M, args.Narrow, args.Wide = &a[0], &b[0], &c[0]
			past := &a[args.Depth*(args.Strips*s.Lanes+args.Tail)]
			*past /= 0 * *past // a NaN that must not leak
			sweep(s, &args)
			*past = 0
		})
	}
}

func (t *trial[T]) copy() {
	args := Copy[T]{Rows: 1 + t.IntN(9), Vectors: 1 + t.IntN(5), DstRow: 1 + t.IntN(20), DstVec: 200, SrcRow: t.IntN(99), SrcVec: t.IntN(20), ScaleStep: t.IntN(2)}
	t.compare(func(s *Set[T], a, b, c []T) {
		args.Dst, args.Src, args.Scale = &a[0], &b[0], &c[0]
		s.Copy(&args)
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
		tr.stripe()
		tr.expand()
		tr.sweep()
		tr.copy()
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
