package definite

// A ring hands out memory in a circle while a plan is built. A task that writes a range must wait for those that read
// what was there before, which bounds the live updates however many threads run.
type ring struct {
	size, next int
	ahead      []lease // what the last lap left from next on, ascending
	behind     []lease // this lap's, ascending
}

type lease struct {
	start, end int
	readers    []int32
}

// take returns the start of a new range, and the tasks that its writer must wait for.
func (r *ring) take(size int) (start int, readers []int32) {
	if size == 0 {
		return 0, nil
	}
	if r.next+size > r.size {
		r.next, r.ahead, r.behind = 0, append(r.behind, r.ahead...), nil
	}
	start, r.next = r.next, r.next+size
	for len(r.ahead) > 0 && r.ahead[0].start < r.next {
		readers = append(readers, r.ahead[0].readers...)
		if r.ahead[0].end > r.next {
			r.ahead[0].start = r.next
			break
		}
		r.ahead = r.ahead[1:]
	}
	r.behind = append(r.behind, lease{start: start, end: r.next})
	return start, readers
}

// addReader records a task that reads the latest range.
func (r *ring) addReader(t int32) {
	last := &r.behind[len(r.behind)-1]
	last.readers = append(last.readers, t)
}
