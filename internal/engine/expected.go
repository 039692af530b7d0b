package engine

// The expected time of a phase, from what it did and what the machine takes for a unit of that. See docs/model.md.

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/perf"
)

// An Effort is the work that a phase really did.
type Effort []tally.Count

// The tables among a model's routines that are not of one.
const (
	// Crowding is the time of one reference run on each thread, by the threads that run at once.
	Crowding = "crowding"
	// Waking is the time of a launch on threads that have been idle.
	Waking = "waking"
)

// UsualMixedSteps of refinement take the solve of a well-conditioned matrix from single to double accuracy.
const UsualMixedSteps = 2

// Times returns so many repeats of e.
func (e Effort) Times(repeats float64) Effort {
	e = slices.Clone(e)
	for i := range e {
		e[i].Units *= repeats
	}
	return e
}

// Beside returns e for work whose parts run on at least so many threads at once.
func (e Effort) Beside(ways float64) Effort {
	e = slices.Clone(e)
	for i := range e {
		e[i].Ways = max(e[i].Ways, ways)
	}
	return e
}

// Seconds returns the expected time on so many threads, of which no more count than the model has.
// Streams and the disk overlap with the routines that they feed, though not wholly.
func (e Effort) Seconds(m *perf.Model, threads int) (float64, error) {
	var routines, streamed, disk, waking float64
	for _, c := range e {
		ways := max(1, min(c.Ways, float64(min(threads, m.Threads))))
		unit, err := unitSeconds(m, c)
		if err != nil {
			return 0, err
		}
		if c.Routine == tally.Streamed {
			streamed += c.Units * unit
			continue
		}
		if isOfDisk(c.Routine) {
			disk += c.Units * unit
			continue
		}
		if routines += c.Units * unit / ways * crowding(m, ways); ways > 1 {
			waking = lookUp(m.Routines[Waking], ways)
		}
	}
	return math.Hypot(math.Hypot(routines, streamed), disk) + waking, nil
}

// Ideal returns the time on threads that each have a core like the model's, and share nothing.
func (e Effort) Ideal(m *perf.Model, threads int) (seconds float64) {
	for _, c := range e {
		if unit, err := unitSeconds(m, c); err == nil && isOfDisk(c.Routine) {
			seconds += c.Units * unit
		} else if err == nil && c.Routine != tally.Streamed {
			seconds += c.Units * unit / max(1, min(c.Ways, float64(threads)))
		}
	}
	return seconds
}

// IsPriced reports whether a model has the table of each routine. Otherwise the expected time is too short.
func (e Effort) IsPriced(m *perf.Model) bool {
	return len(e) > 0 && !slices.ContainsFunc(e, func(c tally.Count) bool { return !IsOfMachine(c.Routine) && m.Routines[c.Routine] == nil })
}

// IsOfMachine reports whether the machine's own tables give the cost of a routine.
func IsOfMachine(routine string) bool {
	return routine == tally.Streamed || routine == tally.Touched || routine == tally.Gathered || routine == tally.Dependent || isOfDisk(routine)
}

func isOfDisk(routine string) bool { return routine == tally.DiskRead || routine == tally.DiskWritten }

func crowding(m *perf.Model, ways float64) float64 {
	if t := m.Routines[Crowding]; t != nil {
		return max(1, lookUp(t, ways)/t[0].Seconds)
	}
	return 1
}

// cachedBytes is about the footprint of the reference problems. The routines' own costs include loads that near.
const cachedBytes = 512 << 10

// unitSeconds is that of one thread, but of all for streams. Without its table, a routine costs the least that it could:
// a flop at the peak, and any other unit one load from the cache.
func unitSeconds(m *perf.Model, c tally.Count) (float64, error) {
	least := func(w perf.Work) (float64, error) {
		bound, err := m.Bound(w)
		return bound.Seconds, err
	}
	load := func(footprint float64) (float64, error) {
		seconds, err := least(perf.Work{Traffic: []perf.Traffic{{Random: 1, Footprint: footprint}}})
		return seconds * float64(m.Threads), err
	}
	switch table := m.Routines[c.Routine]; {
	case c.Routine == tally.Streamed:
		return least(perf.Work{Traffic: []perf.Traffic{{Read: 1, Footprint: c.Size}}})
	case c.Routine == tally.DiskRead && len(m.DiskRead) > 0:
		return least(perf.Work{DiskRead: 1})
	case c.Routine == tally.DiskWritten && len(m.DiskWrite) > 0:
		return least(perf.Work{DiskWritten: 1})
	case isOfDisk(c.Routine):
		return 0, nil
	case c.Routine == tally.Touched && len(m.Touch) > 0:
		last := m.Touch[len(m.Touch)-1]
		return last.Seconds / float64(last.Size), nil
	case c.Routine == tally.Touched:
		return 0, nil
	case c.Routine == tally.Dependent:
		return max(0, lookUp(m.Chase, c.Size)-lookUp(m.Chase, cachedBytes)), nil
	case c.Routine == tally.Gathered:
		far, farErr := load(c.Size)
		near, err := load(cachedBytes)
		return max(0, far-near), cmp.Or(farErr, err)
	case len(table) > 0:
		return lookUp(table, c.Size), nil
	case strings.HasSuffix(c.Routine, "flops"):
		return least(perf.Work{Flops: float64(m.Threads)})
	}
	return load(cachedBytes)
}

// lookUp interpolates a table of unit costs in the logarithm of the size, and keeps to its ends. An empty one gives zero.
func lookUp(t perf.Table, size float64) float64 {
	i := slices.IndexFunc(t, func(p perf.Point) bool { return float64(p.Size) >= size })
	switch {
	case len(t) == 0:
		return 0
	case i < 0:
		return t[len(t)-1].Seconds
	case i == 0:
		return t[0].Seconds
	}
	lo, hi := t[i-1], t[i]
	return lo.Seconds + (hi.Seconds-lo.Seconds)*math.Log(size/float64(lo.Size))/math.Log(float64(hi.Size)/float64(lo.Size))
}

// Expected returns the time that a model gives for the work that was done on so many threads. It is the bound for work
// that was done elsewhere, and never less.
func (w Work) Expected(m *perf.Model, threads int) (float64, error) {
	bound, err := w.Bound(m)
	if err != nil || w.Elsewhere != nil {
		return bound.Seconds, err
	}
	seconds, err := w.Effort().Seconds(m, threads)
	return max(seconds, bound.Seconds), err
}
