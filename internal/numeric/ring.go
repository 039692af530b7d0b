package numeric

// A ring hands out memory in a circle while a plan is built. A task that writes a range must wait for those that read
// what was there before, which bounds the live updates however many threads run.
type ring struct {
	size, next int // next grows without wrapping
	leases     []lease
}

type lease struct {
	start   int
	readers []int32
}

// take returns the start of a new range, and the tasks that its writer must wait for.
func (r *ring) take(size int) (start int, readers []int32) {
	if size == 0 {
		return 0, nil
	}
	from := r.next // a skipped gap counts as overwritten, so that its readers are not forgotten
	if r.next%r.size+size > r.size {
		r.next += r.size - r.next%r.size
	}
	start, r.next = r.next, r.next+size
	// An old range is forgotten only once the new ones have passed its end: several may share it.
	for i, old := range r.leases {
		if old.start+r.size >= r.next {
			break
		}
		if end := r.end(i, start); end+r.size > from {
			readers = append(readers, old.readers...)
		}
	}
	for len(r.leases) > 0 && r.end(0, start)+r.size <= r.next {
		r.leases = r.leases[1:]
	}
	r.leases = append(r.leases, lease{start: start})
	return start % r.size, readers
}

// end returns the end of a lease, with any gap that was skipped after it.
func (r *ring) end(i, newest int) int {
	if i+1 < len(r.leases) {
		return r.leases[i+1].start
	}
	return newest
}

// addReader records a task that reads the latest range.
func (r *ring) addReader(t int32) {
	last := &r.leases[len(r.leases)-1]
	last.readers = append(last.readers, t)
}
