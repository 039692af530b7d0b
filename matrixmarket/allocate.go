package matrixmarket

import "github.com/tacho-solver/tacho/internal/hugepage"

// allocate is make for an array that is about to be filled. It asks for huge pages under a large one, since the
// faults of small pages would take as long as the parsing.
func allocate[T any](n int) []T { return hugepage.Advise(make([]T, n)) }
