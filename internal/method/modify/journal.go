package modify

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A journal copies parts of a factor before a change that may fail. It keeps its memory for the next.
type journal[T crs.Scalar] struct {
	parts  [][]T
	starts []int // of their copies
	size   int
	copies []T
}

func (j *journal[T]) note(part []T) {
	j.parts, j.starts, j.size = append(j.parts, part), append(j.starts, j.size), j.size+len(part)
}

// save copies the parts that have been noted. Admit is asked for room.
func (j *journal[T]) save(threads int, admit func(elements int) error) error {
	const perThread = 1 << 20
	if len(j.copies) < j.size {
		if err := admit(j.size); err != nil {
			return err
		}
		j.copies = memory.Uninitialized[T](j.size + j.size/4)
	}
	task.For(min(threads, 1+j.size/perThread), len(j.parts), func(_, i int) { copy(j.copies[j.starts[i]:], j.parts[i]) })
	return nil
}

func (j *journal[T]) restore() {
	for i, part := range j.parts {
		copy(part, j.copies[j.starts[i]:])
	}
}

func (j *journal[T]) forget() {
	clear(j.parts)
	j.parts, j.starts, j.size = j.parts[:0], j.starts[:0], 0
}
