package symbolic

// A Unit is the supernodes [Lo, Hi) that are scheduled together. It is either one supernode of the top of the tree,
// which is cut into panels and tiles, or a batch of whole subtrees, which is one task.
// Units depend on the matrix alone, never on the number of threads.
type Unit struct {
	Lo, Hi int32
	Top    bool
}

const (
	// MaxPanel is the most pivots of a panel, and so of a supernode in a batch.
	// Three strips of this depth stay in L1 beside the strip that streams past them.
	MaxPanel = 192
	// PanelAlign divides the pivots of every panel but a supernode's first. Every vector length divides it.
	PanelAlign = 16

	// minBatchCycles, about a third of a millisecond, repays the waking of a thread.
	minBatchCycles = 1e6
	// minStack entries of updates fit in L2, so nothing is gained by holding fewer.
	minStack = 64 << 10

	// batchShare of the work, at most, goes to a batch: enough batches for 64 workers.
	batchShare = 1.0 / 512
	// stackShare of the factor's size bounds the updates that a worker holds, and those that a batch hands on.
	stackShare = 1.0 / 128
)

// FrontCycles estimates the time of a front, in cycles of a core that does 16 operations in each.
func FrontCycles(k, m int) float64 {
	return frontCost + FrontFlops(k, m)*flopCost + extendCost*float64(m*m) + 2*float64(FrontEntries(k, m))
}

// Panels returns the number of panels of a supernode with k pivots, and the pivots of each but the first,
// which takes the rest. So the later columns of every panel start a whole number of vectors apart.
func Panels(k int) (count, width int) {
	count = max(1, (k+MaxPanel-1)/MaxPanel)
	width = ((k+count-1)/count + PanelAlign - 1) / PanelAlign * PanelAlign
	return max(1, (k+width-1)/max(1, width)), width
}

// A subtree sums up a supernode and its descendants.
type subtree struct {
	cycles, stack float64
	top           bool
}

func cutUnits(t *Tree) []Unit {
	var cycles, entries float64
	for s := range int32(t.Len()) {
		k, m := t.Size(s)
		cycles, entries = cycles+FrontCycles(k, m), entries+float64(FrontEntries(k, m))
	}
	maxCycles, maxStack := max(minBatchCycles, cycles*batchShare), max(minStack, entries*stackShare)
	subtrees := markTop(t, maxCycles, maxStack)

	var units []Unit
	var batch subtree
	closeBatch := func(hi int32) {
		if lo := lastEnd(units); hi > lo {
			units = append(units, Unit{Lo: lo, Hi: hi})
		}
		batch = subtree{}
	}
	lastRoot := int32(-1)
	for s, p := range t.Parent {
		s := int32(s)
		switch {
		case subtrees[s].top:
			closeBatch(s)
			units = append(units, Unit{Lo: s, Hi: s + 1, Top: true})
		case p < 0 || subtrees[p].top:
			_, m := t.Size(s)
			if batch.cycles+subtrees[s].cycles > maxCycles || batch.stack+float64(m*m) > maxStack || lastRoot >= 0 && t.partsStages(lastRoot, s) {
				closeBatch(lastRoot + 1)
			}
			batch.cycles, batch.stack, lastRoot = batch.cycles+subtrees[s].cycles, batch.stack+float64(m*m), s
		}
	}
	closeBatch(int32(t.Len()))
	return units
}

func (t *Tree) partsStages(r, s int32) bool { return t.Stage != nil && t.Stage[r] != t.Stage[s] }

func lastEnd(units []Unit) int32 {
	if len(units) == 0 {
		return 0
	}
	return units[len(units)-1].Hi
}

// markTop puts a supernode in the top when its front is too large for a stack, or when its subtree is too much for one
// task and offers work to a second: a long chain stays whole.
func markTop(t *Tree, maxCycles, maxStack float64) []subtree {
	subtrees := make([]subtree, t.Len())
	for s := range int32(t.Len()) {
		k, m := t.Size(s)
		own := subtree{cycles: FrontCycles(k, m), top: k > MaxPanel || t.IsKept(t.First[s])}
		var heaviest, waiting float64
		for _, c := range t.Children(s) {
			child := subtrees[c]
			_, update := t.Size(c)
			own.cycles, heaviest, own.top = own.cycles+child.cycles, max(heaviest, child.cycles), own.top || child.top || t.partsStages(c, s)
			own.stack = max(own.stack, waiting+child.stack)
			waiting += float64(update * update)
		}
		own.stack = max(own.stack, waiting+float64(m*m))
		own.top = own.top || own.stack > maxStack || own.cycles > maxCycles && own.cycles-heaviest > maxCycles/8
		subtrees[s] = own
	}
	return subtrees
}

// StackOffsets lays out one block of size(s) for each supernode of a batch that has its parent in the batch, and
// returns the memory that they take. A block lives from its own turn to its parent's. Even and odd depths have
// separate stacks, so that a parent's block is written while its children's are still read, and nothing is moved.
func (t *Tree) StackOffsets(offsets []int, batch Unit, size func(s int32) int) int {
	odd := t.OddDepths(batch)
	var top, peak [2]int
	for s := batch.Lo; s < batch.Hi; s++ {
		side := odd[s-batch.Lo]
		if children := t.Children(s); len(children) > 0 {
			top[1-side] = offsets[children[0]]
		}
		if t.Inside(s, batch) {
			offsets[s] = top[side]
			top[side] += size(s)
			peak[side] = max(peak[side], top[side])
		}
	}
	for s := batch.Lo; s < batch.Hi; s++ {
		offsets[s] += int(odd[s-batch.Lo]) * peak[0]
	}
	return peak[0] + peak[1]
}

// OddDepths returns 1 for each supernode of a batch that lies an odd number of steps under its root there, and else 0.
func (t *Tree) OddDepths(batch Unit) []uint8 {
	odd := make([]uint8, batch.Hi-batch.Lo)
	for s := batch.Hi - 1; s >= batch.Lo; s-- {
		if t.Inside(s, batch) {
			odd[s-batch.Lo] = 1 - odd[t.Parent[s]-batch.Lo]
		}
	}
	return odd
}

// Inside reports whether the parent of s, a supernode of the batch, is in the batch too.
func (t *Tree) Inside(s int32, batch Unit) bool { return uint32(t.Parent[s]) < uint32(batch.Hi) }

// ChildrenOfTop counts the supernodes whose parent is in the top. Each costs a plan far more than one inside a batch.
func (t *Tree) ChildrenOfTop() (count int) {
	for _, u := range t.Units {
		if u.Top {
			count += len(t.Children(u.Lo))
		}
	}
	return count
}
