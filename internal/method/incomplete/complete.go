package incomplete

// The complete pattern. Column j of U is the union of the paths in the elimination tree from each i < j with an
// entry (i, j) of A, up to j.

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

const columnsPerPoll = 256

// complete appends the columns in ascending order, so the rows come out sorted, and a row whose last entry is j
// has been visited for j.
func (m *Permuted) complete(ctx context.Context, e *symbolic.Elimination) (*sparseblock.Pattern, error) {
	p := &sparseblock.Pattern{Start: make([]int, m.len()+1), Columns: make([]int32, e.NNZ)}
	next, last := p.Start[1:], make([]int32, m.len())
	at := 0
	for j := range int32(m.len()) {
		if j%columnsPerPoll == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		p.Columns[at], next[j], last[j] = j, at+1, j
		at += int(e.Counts[j])
		for _, i := range m.row(j)[:m.lower[j]] {
			for ; last[i] != j; i = e.Parent[i] {
				p.Columns[next[i]], last[i] = j, j
				next[i]++
			}
		}
	}
	return p, nil
}

// CompleteCounts returns the entries in each non-empty block of the complete factor, by block columns, without
// forming it. The paths advance by chains: rows of one block, each the parent of the one before.
func (m *Permuted) CompleteCounts(ctx context.Context, e *symbolic.Elimination, cuts []int32) (counts []int64, err error) {
	n, owner := int32(m.len()), sparseblock.Owners(cuts)
	top := make([]int32, n) // the last row of each row's chain
	for i := n - 1; i >= 0; i-- {
		if top[i] = i; e.Parent[i] == i+1 && owner[i+1] == owner[i] {
			top[i] = top[i+1]
		}
	}
	// The chain that ends at t has been counted for column last[t], from row from[t] up.
	last, from := graph.Filled(nil, int(n), -1), make([]int32, n)
	inBlockRow := make([]int64, len(cuts))
	var touched []int32
	for b, end := range cuts[1:] {
		touched, inBlockRow[b] = append(touched[:0], int32(b)), int64(end-cuts[b])
		for j := cuts[b]; j < end; j++ {
			if j%columnsPerPoll == 0 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
			last[top[j]], from[top[j]] = j, j
			for _, i := range m.row(j)[:m.lower[j]] {
				for met := false; !met; i = e.Parent[top[i]] {
					t := top[i]
					if met = last[t] == j; !met {
						last[t], from[t] = j, t+1
					}
					if inBlockRow[owner[i]] == 0 {
						touched = append(touched, owner[i])
					}
					inBlockRow[owner[i]] += int64(max(0, from[t]-i))
					from[t] = min(from[t], i)
				}
			}
		}
		slices.Sort(touched)
		for _, row := range touched {
			counts, inBlockRow[row] = append(counts, inBlockRow[row]), 0
		}
	}
	return counts, nil
}
