// Package btf finds the block triangular form of a matrix that has a full matching (Duff and Reid, 1978). Its diagonal
// blocks are the strongly connected components of the graph in which each row leads to the rows that are matched to its
// columns (Tarjan, 1972).
package btf

import (
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
)

// A visit is a row on the path of the search.
type visit struct {
	next, end   int   // its entries that are left
	number, low int32 // its place among the open rows, from 1, and the least of any that it reaches
}

// Blocks returns the block of each row, and their number. A row has entries only in the columns of its own block and of
// earlier ones. Column j is matched to row rowOf[j].
func Blocks(p *crs.Pattern, rowOf []int32) (blockOf []int32, blocks int) {
	start, columns := p.Arrays()
	// The state of a row is 0 until it is met, then its number, and at last its block counted down from the greatest int32.
	state := graph.Ints(len(rowOf))
	open, path := graph.Raw(len(rowOf))[:0], []visit(nil)
	enter := func(i int32) visit {
		open = append(open, i)
		state[i] = int32(len(open))
		return visit{start[i], start[i+1], state[i], state[i]}
	}
	for root := range int32(len(rowOf)) {
		if state[root] != 0 {
			continue
		}
		for v := enter(root); ; {
			for v.next < v.end {
				i := rowOf[columns[v.next]]
				if v.next++; state[i] == 0 {
					path = append(path, v)
					v = enter(i)
				} else {
					v.low = min(v.low, state[i])
				}
			}
			if v.low == v.number {
				for _, i := range open[v.number-1:] {
					state[i] = math.MaxInt32 - int32(blocks)
				}
				open, blocks = open[:v.number-1], blocks+1
			}
			if len(path) == 0 {
				break
			}
			low := v.low
			v, path = path[len(path)-1], path[:len(path)-1]
			v.low = min(v.low, low)
		}
	}
	for i := range state {
		state[i] = math.MaxInt32 - state[i]
	}
	return state, blocks
}
