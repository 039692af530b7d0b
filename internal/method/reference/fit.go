package reference

// The costs that explain the observations. Each time is a sum of units times unknown costs, which are positive. The
// multiplicative iteration of Richardson and Lucy finds them: it shares each time out among its routines as the costs so far
// would, and takes each routine's share over its units. Routines that no observation tells apart stay as they started, even.

import (
	"cmp"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/perf"
)

type observation struct {
	effort  engine.Effort
	seconds float64
}

const (
	iterations = 30 // more would fit the noise
	// sizeRatio is the range of the sizes that share an entry of a table.
	sizeRatio = 8
)

type unknown struct{ cost, weight, size, share float64 }

func fit(seen []observation) map[string]perf.Table {
	type entry struct {
		routine string
		class   int
	}
	unknowns, terms := map[entry]*unknown{}, make([][]*unknown, len(seen))
	// Between plain proportion, which would drown the small problems and so the fixed costs, and equal votes.
	weight := func(o observation) float64 { return 1 / math.Sqrt(o.seconds) }
	for i, o := range seen {
		for _, c := range o.effort {
			e := entry{c.Routine, int(math.Log2(max(1, c.Size)) / math.Log2(sizeRatio))}
			if unknowns[e] == nil {
				unknowns[e] = &unknown{cost: math.Inf(1)}
			}
			u := unknowns[e]
			u.cost, u.weight, u.size = min(u.cost, o.seconds/c.Units), u.weight+weight(o)*c.Units, u.size+weight(o)*c.Units*max(1, c.Size)
			terms[i] = append(terms[i], u)
		}
	}
	for range iterations {
		for i, o := range seen {
			explained := 0.0
			for k, u := range terms[i] {
				explained += u.cost * o.effort[k].Units
			}
			for k, u := range terms[i] {
				u.share += weight(o) * o.seconds * u.cost * o.effort[k].Units / explained
			}
		}
		for _, u := range unknowns {
			u.cost, u.share = max(u.share/u.weight, 1e-18), 0
		}
	}
	tables := map[string]perf.Table{}
	for e, u := range unknowns {
		tables[e.routine] = append(tables[e.routine], perf.Point{Size: int64(math.Round(u.size / u.weight)), Seconds: u.cost})
	}
	for _, t := range tables {
		slices.SortFunc(t, func(p, q perf.Point) int { return cmp.Compare(p.Size, q.Size) })
	}
	return tables
}
