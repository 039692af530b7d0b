package symbolic

// Moved returns the entry for another value, in a tree where the number of its pivot is greater by shift.
func (e Entry) Moved(source uint32, shift int32) Entry {
	return Entry{source, e.place&^0xff | (e.place+uint32(shift))&0xff}
}

// Strip drops the map of the entries and the places of the columns, once they have been dealt to ranks. It is for the only
// user of an analysis, and leaves what tells its costs.
func (a *Analysis) Strip() { a.entries.List, a.tree.Rel = nil, nil }

// Len returns the number of entries, also after [Analysis.Strip].
func (e *Entries) Len() int { return int(e.Start[len(e.Start)-1]) }

// Borrow returns a copy that shares the memory, and may be stripped, and have its pattern emptied, without harm to this one.
func (a Analysis) Borrow() *Analysis {
	a.pattern, a.tree, a.entries = new(*a.pattern), new(*a.tree), new(*a.entries)
	return &a
}
