package task

import (
	"slices"
	"sort"
)

// A Ring hands out ranges of memory while a graph is built. A task that writes a range must wait for those that used
// what was there before, which bounds the live data however many threads run.
type Ring struct {
	Size int

	next int
	held []tenancy // ascending
}

// A Lease is a range of a ring. It must have all its users before the range is taken again.
type Lease struct {
	Start int
	Users []int32
}

type tenancy struct {
	start, end int
	lease      *Lease
}

// Take returns the next range in the circle, and the tasks that its writer must wait for.
func (r *Ring) Take(size int) (*Lease, []int32) {
	if r.next+size > r.Size {
		r.next = 0
	}
	return r.TakeAt(r.next, size)
}

// TakeAt is Take for a given start.
func (r *Ring) TakeAt(start, size int) (l *Lease, users []int32) {
	l, r.next = &Lease{Start: start}, start+size
	if size == 0 {
		return l, nil
	}
	lo := sort.Search(len(r.held), func(i int) bool { return r.held[i].end > start })
	hi, now := lo, make([]tenancy, 0, 3)
	for ; hi < len(r.held) && r.held[hi].start < r.next; hi++ {
		users = append(users, r.held[hi].lease.Users...)
	}
	if lo < hi && r.held[lo].start < start {
		now = append(now, tenancy{r.held[lo].start, start, r.held[lo].lease})
	}
	if now = append(now, tenancy{start, r.next, l}); lo < hi && r.held[hi-1].end > r.next {
		now = append(now, tenancy{r.next, r.held[hi-1].end, r.held[hi-1].lease})
	}
	r.held = slices.Replace(r.held, lo, hi, now...)
	return l, users
}

// Use records a task that needs the range as it is.
func (l *Lease) Use(t int32) {
	if len(l.Users) == 0 || l.Users[len(l.Users)-1] != t {
		l.Users = append(l.Users, t)
	}
}
