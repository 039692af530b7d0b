package cholesky_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func saved(t *testing.T, f cholesky.Saver) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := f.Save(t.Context(), &file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func solution[T crs.Scalar](t *testing.T, f cholesky.Solver[T], b crs.Dense[T]) crs.Dense[T] {
	t.Helper()
	x := crs.NewDense[T](b.Rows, b.Cols)
	if err := f.SolveMany(t.Context(), x, b); err != nil {
		t.Fatal(err)
	}
	return x
}

// roundTrip requires the same bytes on other threads, the same bits from the loaded factor, and a right solution
// on every other kernel set.
func roundTrip[T crs.Scalar, F interface {
	cholesky.Saver
	cholesky.Solver[T]
}](t *testing.T, a *crs.Matrix[T], factorize func(context.Context, *crs.Matrix[T], ...cholesky.Option) (F, error)) {
	t.Helper()
	n, _ := a.Dims()
	t.Setenv("TACHO_KERNEL", kernel.Names()[0])
	f := must(factorize(t.Context(), a, cholesky.WithThreads(1)))
	file := saved(t, f)
	if !bytes.Equal(file, saved(t, must(factorize(t.Context(), a, cholesky.WithThreads(3))))) {
		t.Error("other threads save other bytes")
	}
	for i, name := range kernel.Names() {
		t.Setenv("TACHO_KERNEL", name)
		loaded := must(cholesky.Load[T](t.Context(), bytes.NewReader(file)))
		for _, columns := range []int{1, 2} {
			b := testmatrix.Dense[T](seeded(columns), n, columns)
			x := solution(t, loaded, b)
			if i == 0 && !slices.Equal(x.Data, solution(t, f, b).Data) {
				t.Error("the loaded factor gives other bits")
			}
			if e := testmatrix.BackwardError(a, x, b); !(e < 1000) || loaded.Fallback() != "" {
				t.Errorf("%s: backward error of %g roundoffs, fallback %q", name, e, loaded.Fallback())
			}
		}
	}
}

func roundTrips[T crs.Scalar](t *testing.T) {
	for _, s := range []shape{{"empty", 0, nil}, named("plane")(testmatrix.Grid(9, 13)), named("random")(testmatrix.Random(seeded(1), 650, 5000))} {
		if s.name != "random" || !testing.Short() {
			roundTrip(t, testmatrix.Definite[T](seeded(1), s.n, s.edges), cholesky.Factorize[T])
			roundTrip(t, testmatrix.KKT[T](seeded(1), s.n, s.edges, 4), cholesky.FactorizeLDL[T])
		}
	}
}

func TestASavedFactorOfEveryKindSolvesAsBeforeAndOnEveryKernelSet(t *testing.T) {
	t.Run("float32", roundTrips[float32])
	t.Run("float64", roundTrips[float64])
	t.Run("complex64", roundTrips[complex64])
	t.Run("complex128", roundTrips[complex128])
	n, edges := testmatrix.Grid(7, 8)
	roundTrip(t, testmatrix.Definite[float64](seeded(1), n, edges), cholesky.FactorizeMixed[float64])
	roundTrip(t, testmatrix.KKT[complex128](seeded(1), n, edges, 2), cholesky.FactorizeMixedLDL[complex128])
}

func TestALoadedMixedFactorFallsBackAndOneThatFellBackIsSaved(t *testing.T) {
	a := grid(6, 7)
	b := testmatrix.Dense[float64](seeded(1), 42, 1)
	never := cholesky.WithRefinementSteps(0)
	m := must(cholesky.FactorizeMixed(t.Context(), a, never))
	for _, f := range []cholesky.Saver{m, must(cholesky.FactorizeMixedLDL(t.Context(), a))} {
		loaded := must(cholesky.Load[float64](t.Context(), bytes.NewReader(saved(t, f)), never))
		if e := testmatrix.BackwardError(a, solution(t, loaded, b), b); !(e < 30) || loaded.Fallback() == "" {
			t.Errorf("backward error of %g roundoffs, fallback %q", e, loaded.Fallback())
		}
	}
	want := solution(t, m, b)
	if got := solution(t, must(cholesky.Load[float64](t.Context(), bytes.NewReader(saved(t, m)))), b); m.Fallback() == "" || !slices.Equal(got.Data, want.Data) {
		t.Errorf("the double factor was not saved; fallback %q", m.Fallback())
	}
}

// openFixture checks a file of testdata against facts that follow from its matrix.
func openFixture[T crs.Scalar](t *testing.T, name string, determinant float64, negative int, entry func(i, j int) T) {
	t.Helper()
	var r io.Reader = bytes.NewReader(must(os.ReadFile(filepath.Join("testdata", name))))
	if strings.HasSuffix(name, ".gz") {
		r = must(gzip.NewReader(r))
	}
	f := must(cholesky.Load[T](t.Context(), r))
	stored, _ := f.Matrix()
	n, _ := stored.Dims()
	var rows, cols []int
	var values []T
	for k := range n * n {
		rows, cols, values = append(rows, k/n), append(cols, k%n), append(values, entry(k/n, k%n))
	}
	b := testmatrix.Dense[T](seeded(1), n, 1)
	x := solution(t, f, b)
	if e := testmatrix.BackwardError(must(crs.FromTriplets(n, n, rows, cols, values)), x, b); !(e < 100) || !(must(f.Refine(t.Context(), x, b, 0)).BackwardError < 1e-5) {
		t.Errorf("%s: backward error of %g roundoffs", name, e)
	}
	if logDet, sign, err := f.LogDet(); err != nil || math.Abs(float64(sign)*math.Exp(logDet)/determinant-1) > 1e-4 || must(f.Inertia()).Negative != negative ||
		must(f.SmallestPivot()).Tiny || must(f.Pivoting()).Stored < int64(n) || !(must(f.Condition(t.Context())) > 1) || f.Fallback() != "" {
		t.Errorf("%s: determinant %d exp(%v), inertia %v, error %v", name, sign, logDet, must(f.Inertia()), err)
	}
}

func tridiagonal[T crs.Scalar](below, diagonal, above T) func(i, j int) T {
	return func(i, j int) T { return map[int]T{-1: below, 0: diagonal, 1: above}[j-i] }
}

// These files are a promise: never write them again. A new format adds its own.
func TestFilesOfVersion1StillOpen(t *testing.T) {
	openFixture(t, "version1-cholesky-float64.factor", 41, 0, tridiagonal(-1.0, 2, -1))
	openFixture(t, "version1-cholesky-mixed.factor", 41, 0, tridiagonal(-1.0, 2, -1))
	openFixture(t, "version1-ldl-complex128.factor", -math.Pow(2, 21), 21, tridiagonal(1+1i, 0, 1-1i))
	openFixture(t, "version1-ldl-complex64.factor", -math.Pow(2, 21), 21, tridiagonal[complex64](1+1i, 0, 1-1i))
	openFixture(t, "version1-cholesky-float32.factor.gz", 1, 0, func(i, j int) float32 { return float32(min(i, j) + 1) })
}

func smallFile(t *testing.T) []byte {
	n, edges := testmatrix.Grid(4, 7)
	return saved(t, must(cholesky.FactorizeLDL(t.Context(), testmatrix.Indefinite[float32](seeded(1), n, edges, 0.5), cholesky.WithTriangle(crs.Upper))))
}

func requireRefusal(t *testing.T, file []byte, phrase string) {
	t.Helper()
	for _, r := range []io.Reader{bytes.NewReader(file), bytes.NewBuffer(file)} {
		if _, err := cholesky.Load[float32](t.Context(), r); !strings.Contains(as[*cholesky.FormatError](t, err).Reason, phrase) {
			t.Fatalf("got %q, want %q", err, phrase)
		}
	}
}

func TestACutOrAFlippedBitAnywhereIsNamed(t *testing.T) {
	file := smallFile(t)
	for i := range file {
		if i > 0 {
			requireRefusal(t, file[:i], "cut off")
		}
		file[i] ^= 1 << (i % 8)
		requireRefusal(t, file, "damaged")
		file[i] ^= 1 << (i % 8)
	}
	requireRefusal(t, nil, "empty")
	requireRefusal(t, append(file, 0), "goes on past")
	requireRefusal(t, []byte("%%MatrixMarket matrix"), "not a saved factor")
}

// sealedParts returns the bounds of the parts of a float32 LDL file with one group of rows, as the manual gives them.
func sealedParts(file []byte) (parts [][2]int) {
	count := func(i int) int { return int(binary.LittleEndian.Uint64(file[20+8*i:])) }
	n, entries, supernodes, later, units, lo := count(1), count(2), count(3), count(4), count(5), 0
	for _, size := range []int{12, 84, 8 * (n + 1), 4 * entries, 4 * entries, 4 * n, 4 * (supernodes + 1), 4 * supernodes,
		8 * (supernodes + 1), 4 * later, 4 * units, 4 * n, 4 * n, 4 * n} {
		parts, lo = append(parts, [2]int{lo, lo + size}), lo+size+4
	}
	return append(parts, [2]int{lo, len(file) - 4})
}

// rewritten returns a file with one word of a part changed, and the right checksum.
func rewritten(file []byte, part [2]int, at int, word uint32) []byte {
	file = slices.Clone(file)
	binary.LittleEndian.PutUint32(file[at:], word)
	binary.LittleEndian.PutUint32(file[part[1]:], crc32.Checksum(file[part[0]:part[1]], crc32.MakeTable(crc32.Castagnoli)))
	return file
}

func TestWrongContentUnderRightChecksumsIsRefusedOrHarmless(t *testing.T) {
	file := smallFile(t)
	parts := sealedParts(file)
	_, err := cholesky.Load[float32](t.Context(), bytes.NewReader(rewritten(file, parts[0], 8, factorfile.Version+1)))
	if e := as[*cholesky.FormatError](t, err); !e.NewerVersion || !strings.Contains(e.Reason, "newer version") {
		t.Error(e)
	}
	for _, part := range slices.Concat(parts[2:4], parts[5:11]) {
		requireRefusal(t, rewritten(file, part, part[0], 1<<30), "out of range")
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	requireRefusal(t, rewritten(file, parts[1], 24, 1<<10), "cut off") // it claims four terabytes
	requireRefusal(t, rewritten(file, parts[1], 28, 1<<30), "out of range")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 1<<20 {
		t.Errorf("a false header took %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
	b := testmatrix.Dense[float32](seeded(1), 28, 2)
	for _, part := range parts[1 : len(parts)-1] {
		for at := part[0]; at < part[1]; at += 4 {
			old := binary.LittleEndian.Uint32(file[at:])
			for _, word := range []uint32{0, old + 1, old - 1, 1<<31 - 1, 1<<32 - 1} {
				f, err := cholesky.Load[float32](t.Context(), bytes.NewReader(rewritten(file, part, at, word)))
				if err == nil {
					err = f.SolveMany(t.Context(), crs.NewDense[float32](28, 2), b)
					if logDet, _, _ := f.LogDet(); math.IsNaN(logDet) {
						t.Fatalf("word %#x at byte %d gives a determinant of NaN", word, at)
					}
				}
				_, refused := errors.AsType[*cholesky.FormatError](err)
				if _, otherType := errors.AsType[*cholesky.TypeError](err); err != nil && !refused && !otherType && !errors.Is(err, cholesky.ErrOverflow) {
					t.Fatalf("word %#x at byte %d: %v", word, at, err)
				}
			}
		}
	}
}

func TestSavingAndLoadingReportTheirLimits(t *testing.T) {
	a, path := grid(5, 5), filepath.Join(t.TempDir(), "a.factor")
	f := must(cholesky.Factorize(t.Context(), a))
	if err := cholesky.SaveFile(t.Context(), path, f); err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := cholesky.LoadFile[float64](ended, path)
	if saveErr := f.Save(ended, io.Discard); !errors.Is(err, context.Canceled) || !errors.Is(saveErr, context.Canceled) {
		t.Errorf("cancelled: %v, %v", err, saveErr)
	}
	if _, err = cholesky.LoadFile[complex64](t.Context(), path); as[*cholesky.TypeError](t, err).Saved != "float64" {
		t.Error(err)
	}
	if _, err = cholesky.LoadFile[float64](t.Context(), path, cholesky.WithMaxMemory(100)); as[*crs.LimitError](t, err).Available != 100 {
		t.Error(err)
	}
	_ = f.Refactorize(t.Context(), with(a, 0, 0, -1))
	if err := cholesky.SaveFile(t.Context(), path, f); !errors.Is(err, cholesky.ErrNotFactored) {
		t.Errorf("a failed factor is saved with %v", err)
	}
	if _, err := cholesky.LoadFile[float64](t.Context(), path); err != nil {
		t.Errorf("the old file is lost: %v", err)
	}
}

func ExampleLoad() {
	ctx := context.Background()
	a, _ := crs.FromTriplets(2, 2, []int{0, 0, 1, 1}, []int{0, 1, 0, 1}, []float64{4, 2, 2, 5})
	f, _ := cholesky.Factorize(ctx, a)
	var file bytes.Buffer
	if err := f.Save(ctx, &file); err != nil {
		panic(err)
	}

	loaded, err := cholesky.Load[float64](ctx, &file)
	if err != nil {
		panic(err)
	}
	x := make([]float64, 2)
	err = loaded.Solve(x, []float64{8, 12})
	fmt.Printf("%.3g %v\n", x, err)
	// Output: [1 2] <nil>
}
