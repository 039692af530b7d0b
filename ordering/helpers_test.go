package ordering_test

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/ordering"
)

// A mesh is a list of edges, from which the tests build patterns.
type mesh struct {
	n     int
	edges [][2]int
}

func (m *mesh) join(i, j int) { m.edges = append(m.edges, [2]int{i, j}) }

// pattern stores each edge where place puts it.
func (m mesh) pattern(t testing.TB, place func(i, j int) [][2]int) *crs.Pattern {
	t.Helper()
	rows := make([][]int, m.n)
	for _, e := range m.edges {
		for _, at := range place(min(e[0], e[1]), max(e[0], e[1])) {
			rows[at[0]] = append(rows[at[0]], at[1])
		}
	}
	start, columns := make([]int, 1, m.n+1), []int{}
	for i, row := range rows {
		if i%3 > 0 { // a diagonal entry may be missing
			row = append(row, i)
		}
		slices.Sort(row)
		columns = append(columns, slices.Compact(row)...)
		start = append(start, len(columns))
	}
	p, err := crs.NewPattern(m.n, m.n, start, columns)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func upper(i, j int) [][2]int { return [][2]int{{i, j}} }
func lower(i, j int) [][2]int { return [][2]int{{j, i}} }
func both(i, j int) [][2]int  { return [][2]int{{i, j}, {j, i}} }
func mixed(i, j int) [][2]int { return [][][2]int{upper(i, j), lower(i, j), both(i, j)}[(i+2*j)%3] }

func grid(x, y, z int) mesh {
	m := mesh{n: x * y * z}
	for v := range m.n {
		for _, axis := range [][2]int{{1, x}, {x, y}, {x * y, z}} {
			if step, side := axis[0], axis[1]; v/step%side+1 < side {
				m.join(v, v+step)
			}
		}
	}
	return m
}

// triangulated is a planar grid with a random diagonal in each cell.
func triangulated(side int) mesh {
	m, rng := grid(side, side, 1), rand.New(rand.NewPCG(1, 2))
	for v := range m.n - side {
		if flip := rng.IntN(2); v%side+1 < side {
			m.join(v+flip, v+side+1-flip)
		}
	}
	return m
}

func random(n, edges int, seed uint64) mesh {
	m, rng := mesh{n: n}, rand.New(rand.NewPCG(seed, 0))
	for range edges {
		m.join(rng.IntN(n), rng.IntN(n))
	}
	return m
}

// powerLaw grows by preferential attachment.
func powerLaw(n, links int) mesh {
	m, rng := mesh{n: n, edges: [][2]int{{0, 1}}}, rand.New(rand.NewPCG(3, 4))
	for v := 2; v < n; v++ {
		for range links {
			m.join(v, m.edges[rng.IntN(len(m.edges))][rng.IntN(2)])
		}
	}
	return m
}

func clique(n int) mesh { return mesh{n: 1}.blown(func(int) int { return n }) }

// withHub adds a vertex joined to all.
func (m mesh) withHub() mesh {
	m.edges = slices.Clone(m.edges)
	for v := range m.n {
		m.join(v, m.n)
	}
	m.n++
	return m
}

// blown replaces vertex v by width(v) consecutive twins.
func (m mesh) blown(width func(v int) int) mesh {
	first, edges := make([]int, m.n+1), slices.Clone(m.edges)
	for v := range m.n {
		first[v+1], edges = first[v]+width(v), append(edges, [2]int{v, v})
	}
	out := mesh{n: first[m.n]}
	for _, e := range edges {
		for i := first[e[0]]; i < first[e[0]+1]; i++ {
			for j := first[e[1]]; j < first[e[1]+1]; j++ {
				out.join(i, j)
			}
		}
	}
	return out
}

func (m mesh) shuffled() mesh {
	out, number := mesh{n: m.n}, rand.New(rand.NewPCG(5, 6)).Perm(m.n)
	for _, e := range m.edges {
		out.join(number[e[0]], number[e[1]])
	}
	return out
}

func union(parts ...mesh) (m mesh) {
	for _, part := range parts {
		for _, e := range part.edges {
			m.join(m.n+e[0], m.n+e[1])
		}
		m.n += part.n
	}
	return m
}

func order(t testing.TB, p *crs.Pattern, opts ...ordering.Option) *ordering.Ordering {
	t.Helper()
	o, err := ordering.Order(t.Context(), p, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// verify checks the permutation and the block tree, and the counts against an elimination on sets of bits.
func verify(t *testing.T, m mesh, o *ordering.Ordering) {
	t.Helper()
	verifyBlocks(t, m, o)
	e, inverse := (*symbolic.Ordered)(o).Elimination(), o.Inverse()
	columns := make([]big.Int, m.n)
	for _, edge := range m.edges {
		i, j := inverse[edge[0]], inverse[edge[1]]
		columns[min(i, j)].SetBit(&columns[min(i, j)], max(i, j), 1)
	}
	var nnz, flops int64
	for j := range columns {
		column, count, parent := columns[j].SetBit(&columns[j], j, 0), int64(1), -1
		for i := j; i < column.BitLen(); i++ {
			count += int64(column.Bit(i))
		}
		if count > 1 {
			parent = int(column.TrailingZeroBits())
			columns[parent].Or(&columns[parent], column)
		}
		if int(e.Parent[j]) != parent || int64(e.Counts[j]) != count {
			t.Fatalf("column %d has parent %d and count %d, want %d and %d", j, e.Parent[j], e.Counts[j], parent, count)
		}
		nnz, flops = nnz+count, flops+count*count
	}
	if o.NNZ() != nnz || o.Flops() != float64(flops) {
		t.Fatalf("got %d entries and %g flops, want %d and %d", o.NNZ(), o.Flops(), nnz, flops)
	}
	verifyPostorder(t, e)
}

// verifyPostorder replays the postorder on a stack, from whose top each column must take all of its children.
func verifyPostorder(t *testing.T, e *symbolic.Elimination) {
	t.Helper()
	var stack []int32
	for _, j := range e.Post {
		for len(stack) > 0 && e.Parent[stack[len(stack)-1]] == j {
			stack = stack[:len(stack)-1]
		}
		stack = append(stack, j)
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(e.Post))))
	if distinct != len(e.Perm) || slices.ContainsFunc(stack, func(j int32) bool { return e.Parent[j] >= 0 }) {
		t.Fatal("Post is no postorder")
	}
}

func verifyBlocks(t *testing.T, m mesh, o *ordering.Ordering) {
	t.Helper()
	perm, inverse, blocks := o.Permutation(), o.Inverse(), o.Blocks()
	var blockOf []int
	for i, b := range blocks {
		if b.Start != len(blockOf) || b.End <= b.Start || b.Parent != -1 && b.Parent <= i {
			t.Fatalf("block %d is %+v", i, b)
		}
		blockOf = append(blockOf, slices.Repeat([]int{i}, b.End-b.Start)...)
	}
	if len(perm) != m.n || len(blockOf) != m.n {
		t.Fatalf("the permutation has %d rows and the blocks %d, want %d", len(perm), len(blockOf), m.n)
	}
	for k, row := range perm {
		if inverse[row] != k {
			t.Fatalf("row %d is repeated", row)
		}
	}
	for _, e := range m.edges {
		a, b := blockOf[inverse[e[0]]], blockOf[inverse[e[1]]]
		a, b = min(a, b), max(a, b)
		for a >= 0 && a < b {
			a = blocks[a].Parent
		}
		if a != b {
			t.Fatalf("edge %v joins unrelated blocks", e)
		}
	}
}
