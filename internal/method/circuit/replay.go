package circuit

// A refactorization. A row needs only rows from the first of its subtree on, so rows are put in levels by the cost of their
// subtrees, and each level falls into jobs that need nothing of each other.

import (
	"context"
	"math"
	"math/bits"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

const (
	// A row and each of its entries cost so many updates.
	rowCost, entryCost = 30, 3
	// jobCost repays a task.
	jobCost = 100_000
	// levelBits is how many more the cost of a subtree has in the next level.
	levelBits = 2
)

// A job is the rows of one level among some turns of a part.
type job struct {
	part, lo, hi int32
	level        uint8
}

// cutJobs returns those of the part that has just been searched, by levels.
func (s *searcher[T]) cutJobs(i int) (jobs [][]job) {
	lo, hi := s.lo, s.Parts[i].Hi()
	if clear(s.levels[lo:hi]); s.spent[hi-lo] < 8*jobCost {
		return [][]job{{{int32(i), lo, hi, 0}}}
	}
	first, top := graph.Sized(s.reached, int(hi-lo)), uint8(0) // of each row's subtree
	for k := lo; k < hi; k++ {
		own := k - lo
		for _, step := range s.steps[s.rows[k].inner:s.rows[k].hi] {
			own = min(own, first[s.slots[step.From-lo].wantedBy-lo])
		}
		level := (bits.Len64(uint64((s.spent[k+1-lo]-s.spent[own])/jobCost)) + levelBits - 1) / levelBits
		first[k-lo], s.levels[k], top = own, uint8(level), max(top, uint8(level))
	}
	type growing struct {
		job
		cost  float64
		needs int32 // the first turn that it may
	}
	jobs = make([][]job, top+1)
	last := make([]growing, top+1)
	for k := hi - 1; k >= lo; k-- {
		level := s.levels[k]
		g := &last[level]
		if g.cost >= jobCost && g.needs > k {
			jobs[level], g.cost = append(jobs[level], g.job), 0
		}
		if g.cost == 0 {
			g.job, g.needs = job{int32(i), k, k + 1, level}, k
		}
		g.lo, g.cost, g.needs = k, g.cost+s.spent[k+1-lo]-s.spent[k-lo], min(g.needs, lo+first[k-lo])
	}
	for level, g := range last {
		if g.cost > 0 {
			jobs[level] = append(jobs[level], g.job)
		}
	}
	return jobs
}

func (f *Factorizer[T]) gatherRounds() {
	f.rounds = nil
	for _, part := range f.parts {
		for level, jobs := range part.jobs {
			if level == len(f.rounds) {
				f.rounds = append(f.rounds, nil)
			}
			f.rounds[level] = append(f.rounds[level], jobs...)
		}
	}
}

// replay does the arithmetic of the search, in its order, and reports whether each pivot passed its tests.
func (f *Factorizer[T]) replay(ctx context.Context, x []T, j job) (passed bool) {
	const entriesPerPoll = 1 << 14
	steps, scale, isComplex := f.factor.Parts[j.part], f.factor.SlotScale, scalar.IsComplex[T]()
	growth, entries := max(GrowthLimit[T](), 2*f.parts[j.part].growth), entriesPerPoll
	for k := j.lo; k < j.hi; k++ {
		if f.Scattered && j.level == 0 && k%rowsPerFetch == 0 {
			f.fetch(k, j.hi)
		}
		if f.levels[k] != j.level {
			continue
		}
		i, r, pivot := f.Rows[k], f.rows[k], f.factor.Pivots[k]
		if entries += int(r.hi - r.lo + 1); entries > entriesPerPoll {
			if entries = 0; ctx.Err() != nil {
				return false
			}
		}
		values := f.values[f.Start[i]:f.Start[i+1]]
		for p, slot := range f.Slots[f.Start[i]:][:len(values)] {
			x[slot] = values[p]
		}
		for _, step := range steps[r.inner:r.hi] {
			multiple, u := x[step.From], f.upper[step.From]
			for _, step := range steps[u.lo:u.hi] {
				x[step.From] -= multiple * step.Value
			}
		}
		own, inverse := size(x[pivot], scale[pivot], isComplex), 1/x[pivot]
		top, zero := own, inverse*0
		x[pivot], f.factor.Inverse[pivot] = 0, inverse
		for p, lower := 0, steps[r.lo:r.hi]; p < len(lower); p++ {
			value := x[lower[p].From] * inverse
			lower[p].Value, x[lower[p].From], zero = value, 0, zero+value*0
		}
		for p, upper := 0, steps[f.upper[pivot].lo:f.upper[pivot].hi]; p < len(upper); p++ {
			slot := upper[p].From
			value := x[slot] * inverse
			top, zero = max(top, size(x[slot], scale[slot], isComplex)), zero+value*0
			upper[p].Value, x[slot] = value, 0
		}
		if zero != 0 || !passes(own, top, f.threshold) || math.Float64frombits(top)*f.factor.RowScale[i] > growth {
			return false
		}
	}
	return true
}

// ReplayWays returns how many threads a replay keeps busy, if its jobs are equal.
func (f *Factorizer[T]) ReplayWays() float64 {
	jobs, turns := 0, 0
	for _, round := range f.rounds {
		jobs, turns = jobs+len(round), turns+(len(round)+len(f.workers)-1)/len(f.workers)
	}
	return float64(jobs) / float64(max(1, turns))
}
