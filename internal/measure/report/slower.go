package report

// Whether a phase has become slower. Noise only ever adds time, so the fastest sample is the one to trust, the median
// confirms it, and what the machine is known to have added is taken off first.

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Differences under these are noise, whatever their ratio.
const (
	caseNoiseSeconds    = 1e-6    // a case is the best of many runs
	sampledNoiseSeconds = 0.25e-3 // the waking of a core
	phaseNoiseSeconds   = 1e-3    // a thread can be kept waiting this long
	onceNoiseSeconds    = 2e-3    // so can a collection
)

// onceFactor is how much slower a phase must be that ran once, and so shows nothing of its noise.
const onceFactor = 3

// A pair is one phase in two runs.
type pair struct {
	before, after *Phase
	// scale takes the new times to the old machine. Pace is how much slower the machine itself has become, or 1.
	scale, pace float64
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// paceRatio returns the reference kernel's new time over its old, or 1 if that is less or unknown.
func paceRatio(before, after []float64) float64 {
	if len(before) == 0 || len(after) == 0 {
		return 1
	}
	return max(1, median(after)/median(before))
}

func (l *Line) pace() (all []float64) {
	for _, p := range l.Phases {
		all = append(all, p.Pace...)
	}
	return all
}

func (p pair) isSampled() bool { return len(p.before.Samples) > 0 && len(p.after.Samples) > 0 }

// isSlower judges the samples as though the machine had added so many seconds to them all together, and then a factor.
func (p pair) isSlower(share float64, named bool, added, factor float64) bool {
	old, fresh := p.before.Samples, p.after.Samples
	least, middle := slices.Min(old), median(old)
	exceeds := func(seconds, old, ratio, noise float64) bool {
		seconds = (seconds - added/float64(len(fresh))) * p.scale / factor
		return seconds >= old*ratio && seconds > old+noise
	}
	switch count := min(len(old), len(fresh)); {
	case count == 1 && named:
		return exceeds(slices.Min(fresh), slices.Max(old), 1+share, phaseNoiseSeconds)
	case count == 1:
		return exceeds(slices.Min(fresh), slices.Max(old), max(onceFactor, 1+share), onceNoiseSeconds)
	case count == 2:
		least = slices.Max(old)
	}
	noise := (middle/slices.Min(old)+median(fresh)/slices.Min(fresh))/2 - 1
	ratio := 1 + max(share, noise)
	return exceeds(slices.Min(fresh), max(least, middle/ratio), ratio, sampledNoiseSeconds) && exceeds(median(fresh), middle, 1+share, sampledNoiseSeconds)
}

// judge also returns what the machine did, if that alone explains why the phase looks slower.
func (p pair) judge(share float64, named bool) (slower bool, excuse string) {
	if !p.isSlower(share, named, 0, 1) {
		return false, ""
	}
	var causes []string
	added := max(0, p.after.Waiting-p.before.Waiting)
	if added > 0.01*p.after.Seconds {
		causes = append(causes, fmt.Sprintf("its threads waited %s longer for a core", Seconds(added)))
	}
	// The first touch of memory can take many times as long from one process to the next. Later samples are free of it.
	if system := p.after.System - p.before.System; len(p.after.Samples) == 1 && system > max(p.before.Seconds, onceNoiseSeconds) {
		added, causes = added+system, append(causes, fmt.Sprintf("the kernel took %s longer", Seconds(system)))
	}
	// The reference kernel loses its share of a core to a neighbour. A phase loses as much again of the caches.
	pace := p.pace * p.pace
	if p.pace > 1.01 {
		causes = append(causes, fmt.Sprintf("the reference kernel took %.2f times as long", p.pace))
	}
	if p.isSlower(share, named, added, pace) {
		return true, ""
	}
	return false, strings.Join(causes, ", and ")
}

func (v *Verdict) compareTimes(p pair, t Tolerances) {
	before, after := p.before, p.after
	name := func(key string) string { return strings.TrimSpace(before.Name + " " + key) }
	change := Change{Name: name("time"), Old: before.Seconds, New: after.Seconds, format: Seconds}
	if p.isSampled() {
		change.Old, change.New = slices.Min(before.Samples), slices.Min(after.Samples)
	}
	if t.Efficiency {
		if before.Efficiency <= 0 {
			return
		}
		// At its old efficiency, the phase would have taken this machine its bound over that.
		change = Change{Name: name("efficiency"), Old: before.Efficiency, New: after.Efficiency, format: Percent}
		p.scale = before.Seconds * before.Efficiency / (after.Seconds * after.Efficiency)
	}
	named, excuse := slices.Contains(t.Phases, before.Name), ""
	switch {
	case t.Phases != nil && !named && (before.Name != "" || len(t.Phases) == 0):
	case p.isSampled():
		change.Regressed, excuse = p.judge(t.Time, named)
	default:
		expected, noise := before.Seconds/p.scale, phaseNoiseSeconds
		if before.Name == "" {
			noise = caseNoiseSeconds
		}
		change.Regressed = after.Seconds > expected*(1+t.Time) && after.Seconds > expected+noise
	}
	if v.change(change, "slower"); excuse != "" {
		v.Busy = append(v.Busy, fmt.Sprintf("%s went from %s to %s, but the machine was busy: %s", change.Name, change.format(change.Old), change.format(change.New), excuse))
	}
}

// compareWork notes the counts that differ. Those of a phase's routines regress only if none of them has given way.
func (v *Verdict) compareWork(before, after *Phase, t Tolerances) {
	count := func(name string, old, fresh Count, judged bool) {
		if old > 0 && old != fresh {
			v.change(Change{before.Name + " " + name, float64(old), float64(fresh), judged && float64(fresh) > float64(old)*(1+t.Work), integer}, "more work")
		}
	}
	count("flops", before.Flops, after.Flops, true)
	count("bytes", before.Bytes, after.Bytes, true)
	routines := slices.Sorted(maps.Keys(before.Work))
	traded := slices.ContainsFunc(routines, func(r string) bool { return float64(after.Work[r])*(1+t.Work) < float64(before.Work[r]) })
	for _, routine := range routines {
		count(routine, before.Work[routine], after.Work[routine], !traded)
	}
}
