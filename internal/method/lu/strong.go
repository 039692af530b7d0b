package lu

// Most matrices have few weak diagonal entries, such as those of a circuit's voltage sources. Short augmenting paths
// through strong entries mend those, and leave the other rows where they are.

import (
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/matching"
)

// A reached is a row of a search: the one before it, and the column that it would give up to that.
type reached struct{ row, from, column int32 }

// matchStrong returns the row of each column in a matching of strong entries, or nil if two passes' work finds none.
func (s scaling) matchStrong(p *crs.Pattern, logs []int16, weak []int32) (rowOf []int32) {
	start, columns := p.Arrays()
	if rowOf = graph.Identity(len(s.rows)); len(weak) == 0 {
		return rowOf
	}
	for _, i := range weak {
		rowOf[i] = matching.Unmatched
	}
	metBy, work := graph.Ints(len(rowOf)), 2*len(logs)
	var queue []reached
	for _, root := range weak {
		queue = append(queue[:0], reached{root, -1, -1})
		free, head := int32(-1), 0
		for ; free < 0; head++ {
			if head == len(queue) || work < 0 {
				return nil
			}
			i := queue[head].row
			work -= start[i+1] - start[i]
			for k := start[i]; k < start[i+1] && free < 0; k++ {
				switch j := int32(columns[k]); {
				case metBy[j] == root+1 || !s.isStrong(int(i), int(j), logs[k]):
				case rowOf[j] == matching.Unmatched:
					free = j
				default:
					metBy[j], queue = root+1, append(queue, reached{rowOf[j], int32(head), j})
				}
			}
		}
		for at := int32(head - 1); at >= 0; at = queue[at].from {
			rowOf[free], free = queue[at].row, queue[at].column
		}
	}
	return rowOf
}

func (s scaling) isStrong(i, j int, log int16) bool {
	return log != noEntry && int32(log>>costBits)+s.rows[i]+s.columns[j] >= -weakBits
}

// weakRows returns those whose diagonal entries are not strong.
func (s scaling) weakRows(diagonal []int16) (weak []int32) {
	for i, log := range diagonal {
		if !s.isStrong(i, i, log) {
			weak = append(weak, int32(i))
		}
	}
	return weak
}

// unlessSaddle returns a full matching, or the diagonal for a saddle point. There a constraint gets its pivot once a strong
// neighbour is eliminated, and delays cost far less than the matching, which spoils the symmetry and doubles the fill.
// A constraint has a weak diagonal entry, is matched to a strong one's column, and has a symmetric pattern with more
// entries than a voltage source has.
func unlessSaddle(p *crs.Pattern, rowOf, weak []int32) []int32 {
	const samples, leastShare, sourceEntries = 200, 0.02, 2
	if len(rowOf) <= smallRows || float64(len(weak)) < leastShare*float64(len(rowOf)) {
		return rowOf
	}
	start, columns := p.Arrays()
	constraints := 0
	for k := range samples {
		i := int(weak[k*len(weak)/samples])
		row := columns[start[i]:start[i+1]]
		if len(row) > sourceEntries && !slices.ContainsFunc(row, func(j int) bool {
			_, mirrored := slices.BinarySearch(columns[start[j]:start[j+1]], i)
			_, isWeak := slices.BinarySearch(weak, int32(j))
			return !mirrored || isWeak && int(rowOf[j]) == i
		}) {
			constraints++
		}
	}
	if constraints < samples*3/4 {
		return rowOf
	}
	return graph.Identity(len(rowOf))
}
