package task

// An Effort is counted work, and its span: the work on its longest chain, which no number of threads shortens.
type Effort struct{ Work, Span float64 }

// Serial returns the effort of work that one thread does.
func Serial(work int) Effort { return Effort{float64(work), float64(work)} }

// Shared returns the effort of work that so many threads can share.
func Shared(work, ways int) Effort {
	return Effort{float64(work), float64(work) / float64(max(1, ways))}
}

// Then adds efforts that follow e, and each other.
func (e *Effort) Then(later ...Effort) {
	for _, next := range later {
		e.Work, e.Span = e.Work+next.Work, e.Span+next.Span
	}
}

// Beside adds an effort that runs at the same time as e.
func (e *Effort) Beside(other Effort) { e.Work, e.Span = e.Work+other.Work, max(e.Span, other.Span) }
