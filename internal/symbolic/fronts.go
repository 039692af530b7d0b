package symbolic

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/graph"

	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A frontBuilder finds the columns of fronts: those of the children and of A's entries, past the pivots.
// A supernode's part of Rel holds its columns until its parent's turn, and their places in the parent after.
type frontBuilder struct {
	*Tree
	entries *Entries
	seenBy  []int32 // the last supernode that met each column, plus 1
	place   []int32 // each later column's place in the current front
	extra   []int32
	_       [64]byte // keeps other workers off this cache line
}

// fillFronts sets Rel and the entries' places. It reports whether every front came to the size that the counts gave.
func (t *Tree) fillFronts(ctx context.Context, entries *Entries, threads int) (bool, error) {
	if threads == 1 {
		b, filled := t.newFrontBuilder(entries), true
		for i := 0; i < len(t.Units) && filled && ctx.Err() == nil; i++ {
			filled = b.fill(t.Units[i])
		}
		return filled, ctx.Err()
	}
	var short atomic.Bool
	builders := make([]frontBuilder, threads)
	err := t.UnitGraph().Run(ctx, threads, task.BodyFunc(func(worker int, u int32) {
		if builders[worker].Tree == nil {
			builders[worker] = t.newFrontBuilder(entries)
		}
		if !short.Load() && !builders[worker].fill(t.Units[u]) {
			short.Store(true)
		}
	}))
	return !short.Load(), err
}

func (t *Tree) newFrontBuilder(entries *Entries) frontBuilder {
	seenBy, place := graph.Pair[int32](len(t.Perm))
	clear(seenBy)
	return frontBuilder{Tree: t, entries: entries, seenBy: seenBy, place: place}
}

func (b *frontBuilder) fill(u Unit) bool {
	for s := u.Lo; s < u.Hi; s++ {
		if !b.collect(s) {
			return false
		}
		b.locate(s)
	}
	return true
}

// UnitOf returns the number of the unit that holds supernode s.
func (t *Tree) UnitOf(s int32) int32 {
	u, _ := slices.BinarySearchFunc(t.Units, s, func(u Unit, s int32) int { return int(u.Hi - 1 - s) })
	return int32(u)
}

// UnitGraph returns a graph with a task for each unit, which waits for the units of its children.
func (t *Tree) UnitGraph() *task.Graph {
	g := new(task.Graph)
	var before []int32
	for _, u := range t.Units {
		before = before[:0]
		if u.Top {
			for _, c := range t.Children(u.Lo) {
				before = append(before, t.UnitOf(c))
			}
		}
		g.Add(float64(t.First[u.Hi]-t.First[u.Lo]), slices.Compact(before)...)
	}
	g.Finish()
	return g
}

// collect merges the sorted columns of the child that has most with the others, which are few and are sorted here.
func (b *frontBuilder) collect(s int32) bool {
	end, seenBy, extra := b.First[s+1], b.seenBy, b.extra[:0]
	var base []int32
	for _, c := range b.Children(s) {
		if columns := b.InParent(c); len(columns) > len(base) {
			base = columns
		}
	}
	pivots, _ := slices.BinarySearch(base, end)
	base = base[pivots:]
	columns := b.InParent(s)
	if len(base) < len(columns) {
		for _, j := range base {
			seenBy[j] = s + 1
		}
		meet := func(j int32) {
			if j >= end && seenBy[j] != s+1 {
				seenBy[j], extra = s+1, append(extra, j)
			}
		}
		for _, c := range b.Children(s) {
			for _, j := range b.InParent(c) {
				meet(j)
			}
		}
		for _, e := range b.entries.Between(b.First[s], end) {
			if len(base)+len(extra) == len(columns) {
				break
			}
			meet(int32(e.place >> 1))
		}
		slices.Sort(extra)
	}
	if b.extra = extra; len(base)+len(extra) != len(columns) {
		return false
	}
	i, j := 0, 0
	for i < len(base) && j < len(extra) {
		fromBase := int(uint32(base[i]-extra[j]) >> 31)
		columns[i+j] = min(base[i], extra[j])
		i, j = i+fromBase, j+1-fromBase
	}
	copy(columns[i+j:], base[i:])
	copy(columns[i+j:], extra[j:])
	return true
}

// locate turns the columns of the children and of the entries into places in the front of s.
func (b *frontBuilder) locate(s int32) {
	first, end, place := b.First[s], b.First[s+1], b.place
	for j := first; j < end; j++ {
		place[j] = j - first
	}
	for i, j := range b.InParent(s) {
		place[j] = end - first + int32(i)
	}
	for _, c := range b.Children(s) {
		rel := b.InParent(c)
		for i, j := range rel {
			rel[i] = place[j]
		}
	}
	for i := first; i < end; i++ {
		row := b.entries.Between(i, i+1)
		for p, e := range row {
			row[p].place = uint32(place[e.place>>1])<<9 | e.place&1<<8 | uint32(uint8(i))
		}
	}
}
