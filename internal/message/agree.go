package message

import "slices"

// FirstFailure tells all ranks the first one that has failed, or -1.
func FirstFailure(l *Link, failed bool) (int, error) {
	all, _ := Gather(l, failed) // the link keeps its error
	first := slices.Index(all, true)
	err := Broadcast(l, One(&first))
	return first, err
}
