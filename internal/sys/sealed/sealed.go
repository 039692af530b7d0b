// Package sealed lets a public type hold content that this module's packages can reach, and no other.
package sealed

// A Box is the underlying type of such a public type, which has none of its methods.
type Box[V any] struct{ content V }

// Open returns the content.
func (b *Box[V]) Open() *V { return &b.content }

// New returns a box with the given content.
func New[V any](content V) *Box[V] { return &Box[V]{content} }
