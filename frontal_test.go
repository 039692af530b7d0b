package tacho_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// fullBlocks returns random values on two blocks that fill in, with a chain between them and entries from each to those before.
func fullBlocks[T crs.Scalar](seed, size int) *crs.Matrix[T] {
	rng := seeded(seed)
	_, block := testmatrix.Random(rng, size, 8*size)
	n, edges := 2*size+5, slices.Concat(block, reversed(block[:4*size]))
	for _, e := range block {
		edges = append(edges, testmatrix.Edge{size + 5 + e[0], size + 5 + e[1]})
	}
	for i := size; i < n; i++ {
		edges = append(edges, testmatrix.Edge{i, rng.IntN(min(i, size+5))})
	}
	var rows, cols []int
	var values []T
	for _, e := range append(edges, testmatrix.Loops(n)...) {
		rows, cols, values = append(rows, e[0]), append(cols, e[1]), append(values, testmatrix.Value[T](rng))
	}
	return must(crs.FromTriplets(n, n, rows, cols, values))
}

func TestFrontalLUPivotsDelaysAndKeepsItsIdentity(t *testing.T) {
	for seed := range 3 {
		a := fullBlocks[float64](seed, 200+70*seed)
		f := solvesInEveryWay(t, a, tacho.LU, 1e-11)
		for round := range 3 {
			var dense mat.LU
			dense.Factorize(crs.View(a))
			logDet, sign := dense.LogDet()
			if s := must(f.Summary()); math.Abs(s.LogDet-logDet) > 1e-11*dense.Cond() || float64(s.DeterminantSign) != sign || s.Pivoting.Stored <= s.NNZ || round == 2 && s.Pivoting.Delays == 0 {
				t.Fatalf("seed %d: %+v; want %v and %v", seed, s, logDet, sign)
			}
			requireIdentity(t, a, must(f.LUParts()))
			for p, rng := 0, seeded(round); p < a.NNZ(); p++ {
				a.Values()[p] *= math.Exp(float64(round+1) * rng.NormFloat64())
			}
			check(t, f.Refactorize(t.Context(), a))
		}
	}
	solvesInEveryWay(t, fullBlocks[complex128](4, 500), tacho.LU, 1e-11)
	solvesInEveryWay(t, fullBlocks[complex64](5, 200), tacho.LU, 1e-3)
	solvesInEveryWay(t, fullBlocks[float32](6, 500), tacho.LU, 1e-3)
}

func TestFrontalLUNamesWhatItCannotFactor(t *testing.T) {
	const n = 100
	values := vectors.Clone(testmatrix.Dense[float64](seeded(1), n, n)).Data
	f := must(tacho.Factorize(t.Context(), square(values...), nil))
	defer f.Close()
	fails[*factor.SingularError](t, f.Refactorize(t.Context(), square(slices.Repeat([]float64{1}, n*n)...)))
	check(t, f.Refactorize(t.Context(), square(values...)))
	_, err := tacho.Factorize(t.Context(), square(values...), &tacho.Options{MaxMemory: 8 * n * n})
	fails[*crs.LimitError](t, err)
	values[n*n-2] = math.NaN()
	fails[*crs.NotFiniteError](t, f.Refactorize(t.Context(), square(values...)))
}

func TestLULeavesASaddlePointToDelays(t *testing.T) {
	n, edges := testmatrix.Grid(13, 13, 13)
	var rows, cols []int
	var values []float64
	rng := seeded(1)
	add := func(i, j int, x float64) {
		rows, cols, values = append(rows, i), append(cols, j), append(values, x+rng.Float64())
	}
	for k, e := range edges { // a velocity on each edge, and a pressure on each node but the first
		add(n-1+k, n-1+k, 4)
		for end, node := range e {
			if node > 0 {
				add(n-1+k, node-1, float64(3*end-2))
				add(node-1, n-1+k, float64(3*end-2))
			}
		}
	}
	a := must(crs.FromTriplets(n-1+len(edges), n-1+len(edges), rows, cols, values))
	nnz, _ := must(tacho.Analyze(t.Context(), a.Pattern(), nil)).Counts()
	if s := must(solvesInEveryWay(t, a, tacho.LU, 1e-12).Summary()); s.NNZ != 2*nnz-int64(s.Rows) {
		t.Errorf("%d entries, and Cholesky's pattern has %d", s.NNZ, nnz)
	}
}

func TestAChangedFileOfFrontsIsRefusedOrSolves(t *testing.T) {
	const n = 70
	var saved bytes.Buffer
	a := square(vectors.Clone(testmatrix.Dense[float64](seeded(1), n, n)).Data...)
	f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Threads: 1}))
	check(t, f.Save(t.Context(), &saved))
	file, table, loaded, refused := saved.Bytes(), crc32.MakeTable(crc32.Castagnoli), 0, 0
	endOf := func(start int) int { // a part ends where its checksum follows, and may be empty
		for end, sum := start+1, uint32(0); end+4 <= len(file); end++ {
			if sum = crc32.Update(sum, table, file[end-1:end]); binary.LittleEndian.Uint32(file[end:]) == sum {
				return end
			}
		}
		return start
	}
	for start, end := 0, 0; start < len(file); start = end + 4 {
		end = endOf(start)
		for at := start; at+4 <= min(end, start+48); at += 4 {
			for _, word := range []uint32{0, 1, n, math.MaxInt32, math.MaxUint32} {
				changed := slices.Clone(file)
				binary.LittleEndian.PutUint32(changed[at:], word)
				binary.LittleEndian.PutUint32(changed[end:], crc32.Checksum(changed[start:end], table))
				g, err := tacho.Load[float64](t.Context(), bytes.NewReader(changed), &tacho.Options{Threads: 1})
				if err != nil {
					refused++
					continue
				}
				x := slices.Repeat([]float64{1}, n)
				if loaded++; g.Solve(x, x) == nil && slices.ContainsFunc(x, math.IsNaN) {
					t.Fatalf("word %#x at byte %d gives NaN without an error", word, at)
				}
			}
		}
	}
	if loaded < 100 || refused < 100 {
		t.Errorf("%d files were loaded, and %d refused", loaded, refused)
	}
}
