package memory

import "sync"

// A Shelf keeps idle workspaces for calls that may run side by side. Unlike a [sync.Pool] it drops none, so a call that
// repeats another allocates nothing.
type Shelf[W any] struct {
	mu    sync.Mutex
	idle  []*W
	first [1]*W
}

// Take returns a workspace, or nil if there is none.
func (s *Shelf[W]) Take() (w *W) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		w, s.idle = s.idle[last], s.idle[:last]
	}
	return w
}

// Put keeps a workspace.
func (s *Shelf[W]) Put(w *W) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle == nil {
		s.idle = s.first[:0]
	}
	s.idle = append(s.idle, w)
}
