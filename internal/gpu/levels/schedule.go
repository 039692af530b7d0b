package levels

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

const (
	blockThreads = 128
	blockWarps   = blockThreads / 32
	// A front of up to flatSize rows is assembled by one block.
	flatSize = 96
	// A search of a front of up to narrowSize rows has few threads, so that many run at once.
	narrowSize, narrowThreads, wideThreads = 128, 64, 512
	// searchedRows take a search no longer than a step would.
	searchedRows = 10
	// Another pass of steps follows one that took at least this part of its rows.
	passYield = 4
	// flatProducts for an update are quicker in plain loops.
	flatProducts = 20_000
	// storedPerBlock entries of a panel keep a block busy.
	storedPerBlock = 8192
)

// A schedule is the operations that factored the last matrix, as far as they went. It knows no scalar type.
type schedule struct {
	space
	arrays       Arrays
	launch       func(Arrays, Op)
	segmentFlops float64

	fronts []Front // by levels from the deepest, and within one by parents
	parent []int32
	starts []int32 // of the levels

	ops     []Op
	batches []state // at the start of each
	state
	whole  bool
	sweeps rounds.Sweeps

	jobs   []rounds.Job // of the operations from number queued on, which have not run
	queued int
	taken  []int32 // by fronts
}

// A state is all that the planning of a batch takes from those before.
type state struct {
	level, front, pivots int32
	op                   int
	rows, stored, delays int64 // rows of updates
	flops, added         float64
	marks                [4]mark
}

func (s *schedule) lasting() [4]*pool {
	return [...]*pool{&s.index, &s.panels, &s.updates[0], &s.updates[1]}
}

// layLevels lists the fronts as they are without delays, and returns them by levels.
func (s *schedule) layLevels(t *symbolic.Tree) (levels [][]Front) {
	count := int32(t.Len())
	order := make([]int32, 0, count) // from the roots down, and so the reverse of the fronts'
	for node, parent := range t.Parent {
		if parent < 0 {
			order = append(order, int32(node))
		}
	}
	s.fronts, s.parent, s.taken, s.starts = make([]Front, count), slices.Repeat([]int32{-1}, int(count)), make([]int32, count), []int32{count}
	for i, levelEnd := 0, len(order); i < len(order); i++ {
		node, number := order[i], count-1-int32(i)
		k, m := t.Size(node)
		order = append(order, t.Children(node)...)
		f := Front{Rel: int64(t.RelStart[node]), Own: t.First[node], Summed: int32(k), Size: int32(k + m), K: int32(k), M: int32(m),
			Child: count - int32(len(order)), Children: int32(len(t.Children(node)))}
		for c := range f.Children {
			s.parent[f.Child+c] = number
		}
		if s.fronts[number] = f; i+1 == levelEnd {
			levels = append(levels, s.fronts[number:s.starts[len(s.starts)-1]])
			s.starts, levelEnd = append(s.starts, number), len(order)
		}
	}
	slices.Reverse(s.starts)
	slices.Reverse(levels)
	return levels
}

// run factors the matrix that the device holds, unless delays add more than so many operations.
func (s *schedule) run(ctx context.Context, patience int64) {
	if s.whole && s.replay(ctx) {
		s.bear(patience)
		return
	}
	if !s.whole && len(s.batches) > 0 {
		s.rewind(0)
	}
	s.whole = false
	s.Put(s.arrays.Halt, memory.Bytes([]uint32{math.MaxUint32}))
	for int(s.front) < len(s.fronts) && !s.Fail(ctx.Err()) {
		s.runBatch(patience)
	}
	if !s.Fail(nil) {
		s.planSolves()
	}
	s.whole = !s.Fail(nil)
}

func (s *schedule) bear(patience int64) bool {
	return s.added <= float64(patience) || !s.Fail(frontal.ErrDelays)
}

// replay reports whether it has run to the end or failed. Otherwise it has rewound to the batch that went another way.
func (s *schedule) replay(ctx context.Context) bool {
	halt, op, flops := []uint32{math.MaxUint32}, 0, 0.0
	s.Put(s.arrays.Halt, memory.Bytes(halt))
	for b := range s.batches {
		end := s.state
		if b+1 < len(s.batches) {
			end = s.batches[b+1]
		}
		for ; op < end.op; op++ {
			s.launchOp(op)
		}
		if end.flops-flops < s.segmentFlops && op < len(s.ops) {
			continue
		}
		if s.Get(memory.Bytes(halt), s.arrays.Halt); s.Fail(ctx.Err()) {
			break
		}
		if flops = end.flops; halt[0] != math.MaxUint32 {
			s.rewind(slices.IndexFunc(append(s.batches, s.state), func(b state) bool { return b.op > int(halt[0]) }) - 1)
			return false
		}
	}
	return true
}

// rewind forgets a batch and all later ones. The updates that it reads are still there.
func (s *schedule) rewind(batch int) {
	s.state, s.batches = s.batches[batch], s.batches[:batch]
	s.ops, s.queued, s.jobs = s.ops[:s.op], s.op, s.jobs[:0]
	for i, p := range s.lasting() {
		p.mark = s.marks[i]
	}
}

func (s *schedule) launchOp(op int) {
	s.arrays.Serial = uint32(op)
	s.launch(s.arrays, s.ops[op])
}

// add makes one operation of the jobs that a function gives for some fronts, unless it gives no block.
func (s *schedule) add(kind Kind, threads int, fronts []int32, jobOf func(front int32, f *Front) (rounds.Job, int32)) {
	op := Op{Kind: kind, Threads: threads}
	for _, front := range fronts {
		if job, blocks := jobOf(front, &s.fronts[front]); blocks > 0 {
			job.Front, job.Block = front, int32(op.Blocks)
			s.jobs, op.Blocks, op.Count = append(s.jobs, job), op.Blocks+int(blocks), op.Count+1
		}
	}
	if op.Count > 0 {
		s.ops = append(s.ops, op)
	}
}

// flush launches the operations that have been added.
func (s *schedule) flush() {
	jobs := s.keep(memory.Bytes(s.jobs))
	for ; s.queued < len(s.ops); s.queued++ {
		s.ops[s.queued].Jobs, jobs = jobs, cuda.At[rounds.Job](jobs, int64(s.ops[s.queued].Count))
		s.launchOp(s.queued)
	}
	s.jobs = s.jobs[:0]
}

func (s *schedule) keep(data []byte) cuda.Pointer {
	at := s.take(&s.index, int64(len(data)))
	s.Put(at, data)
	return at
}

// count runs what has been added, and reads the pivots of the fronts [lo, hi).
func (s *schedule) count(lo, hi int32) bool {
	s.flush()
	s.Get(memory.Bytes(s.taken[lo:hi]), cuda.At[int32](s.arrays.Taken, int64(lo)))
	return !s.Fail(nil)
}

func (s *schedule) putFronts(lo, hi int32) {
	s.Put(cuda.At[Front](s.arrays.Fronts, int64(lo)), memory.Bytes(s.fronts[lo:hi]))
}

func (s *schedule) runBatch(patience int64) {
	for i, p := range s.lasting() {
		s.marks[i] = p.mark
	}
	s.batches = append(s.batches, s.state)
	if s.front == s.starts[s.level+1] {
		s.level++
		s.updates[s.level%2].mark = mark{}
	}
	batch := s.open(patience)
	if s.Fail(nil) {
		return
	}
	lo, hi := s.front, s.front+int32(len(batch))
	s.putFronts(lo, hi)
	s.Put(cuda.At[int32](s.arrays.Taken, int64(lo)), memory.Bytes(s.taken[lo:hi]))
	s.assemble(batch)
	// The fronts that take no step are searched beside the steps of the others.
	searched, beside := s.stillTrying(batch, nil), len(s.ops)
	trying := searched
	if len(searched) == 0 {
		searched = batch
	} else {
		s.search(slices.DeleteFunc(slices.Clone(batch), func(front int32) bool { return s.left(front) > searchedRows }))
	}
	for op := beside; op < len(s.ops); op++ {
		s.ops[op].Beside = true
	}
	joins := len(s.ops) > beside
	for len(trying) > 0 {
		before := s.leftOf(trying)
		if s.pass(slices.Clone(trying)); !s.count(lo, hi) {
			return
		}
		trying = s.stillTrying(trying, before)
	}
	s.search(searched)
	if s.ops[len(s.ops)-1].Joins = joins; !s.count(lo, hi) || slices.Contains(s.taken[lo:hi], -1) && s.Fail(frontal.ErrOverflow) {
		return
	}
	for _, front := range batch {
		s.settle(front)
	}
	s.putFronts(lo, hi)
	s.finish(batch)
	s.flush()
	s.front, s.op = hi, len(s.ops)
}

// open sizes and places as many of the level's next fronts as the workspace holds.
func (s *schedule) open(patience int64) (batch []int32) {
	s.squares.mark = mark{}
	for front, bytes := s.front, int64(0); front < s.starts[s.level+1]; front++ {
		f, inherited := &s.fronts[front], int32(0)
		if f.Children > 0 {
			last := &s.fronts[f.Child+f.Children-1]
			inherited = last.Offset + last.delayed()
		}
		own, later := f.Summed-f.Inherited, f.Size-f.Summed
		f.Inherited, f.Summed, f.Size, f.K = inherited, own+inherited, own+inherited+later, -1
		if bytes += s.squareBytes(f); bytes > s.batchBytes && len(batch) > 0 {
			break
		}
		if inherited > 0 {
			if s.added += symbolic.FrontFlops(int(f.Summed), int(later)) - symbolic.FrontFlops(int(own), int(later)); !s.bear(patience) {
				break
			}
		}
		f.Square, s.taken[front], batch = s.take(&s.squares, s.squareBytes(f)), 0, append(batch, front)
	}
	return batch
}

func ceilDiv(a, b int32) int32 { return (a + b - 1) / b }

func (s *schedule) assemble(batch []int32) {
	s.add(Assemble, blockThreads, batch, func(_ int32, f *Front) (rounds.Job, int32) {
		if f.Size <= flatSize {
			return rounds.Job{}, 1
		}
		return rounds.Job{}, ceilDiv(f.Size, blockWarps)
	})
	s.add(Scatter, blockThreads, batch, func(_ int32, f *Front) (rounds.Job, int32) {
		if f.Size <= flatSize {
			return rounds.Job{}, 0
		}
		return rounds.Job{}, ceilDiv(f.Summed-f.Inherited, blockWarps)
	})
}

func (s *schedule) left(front int32) int32 { return s.fronts[front].Summed - s.taken[front] }

func (s *schedule) leftOf(fronts []int32) (left []int32) {
	for _, front := range fronts {
		left = append(left, s.left(front))
	}
	return left
}

// stillTrying returns the fronts that are worth a pass, given the rows that each had before the last, if there was one.
func (s *schedule) stillTrying(fronts, before []int32) (trying []int32) {
	for i, front := range fronts {
		if left := s.left(front); left > searchedRows && (before == nil || passYield*(before[i]-left) >= before[i]) {
			trying = append(trying, front)
		}
	}
	return trying
}

// tiles counts those of a region, or of its lower triangle.
func tiles(rows, columns int32, lower bool) int32 {
	rows, columns = ceilDiv(rows, rounds.TileSide), ceilDiv(columns, rounds.TileSide)
	if lower {
		return rows*columns - columns*(columns-1)/2
	}
	return rows * columns
}

// pass tries all rows that some fronts have left, and spoils the list.
func (s *schedule) pass(fronts []int32) {
	for column := int32(0); len(fronts) > 0; column += rounds.StepWidth {
		s.add(Step, blockThreads, fronts, func(front int32, f *Front) (rounds.Job, int32) {
			return rounds.Job{Column: column, Width: min(rounds.StepWidth, s.left(front)-column), Depth: s.left(front)}, int32(s.sides) * ceilDiv(f.Size, blockThreads)
		})
		s.add(Update, blockThreads, fronts, func(_ int32, f *Front) (rounds.Job, int32) {
			columns, right := tiles(f.Size, f.Summed, s.sides == 1), int32(0)
			if s.sides == 2 {
				right = tiles(f.Summed, f.Size, false) - tiles(f.Summed, f.Summed, false)
			}
			return rounds.Job{Depth: columns}, columns + right
		})
		fronts = slices.DeleteFunc(fronts, func(front int32) bool { return s.left(front) <= column+rounds.StepWidth })
	}
}

func (s *schedule) search(batch []int32) {
	const fewFronts = 256 // all run at once with any number of threads
	for _, threads := range [...]int{wideThreads, narrowThreads} {
		s.add(Search, threads, batch, func(front int32, f *Front) (rounds.Job, int32) {
			if narrow := f.Size <= narrowSize && len(batch) > fewFronts; narrow != (threads == narrowThreads) {
				return rounds.Job{}, 0
			}
			return rounds.Job{Depth: s.left(front)}, 1
		})
	}
}

// settle places what a front leaves, now that its pivots are counted.
func (s *schedule) settle(front int32) {
	f := &s.fronts[front]
	f.First, f.K, f.M, f.Vector, f.Offset = s.pivots, s.taken[front], f.Size-s.taken[front], s.rows, 0
	if front > 0 && s.parent[front-1] == s.parent[front] {
		f.Offset = s.fronts[front-1].Offset + s.fronts[front-1].delayed()
	}
	f.Panel, f.Update, f.Labels = s.take(&s.panels, s.panelBytes(f)), s.take(&s.updates[s.level%2], s.updateBytes(f)), s.take(&s.index, s.labelBytes(f))
	s.pivots, s.rows, s.delays = s.pivots+f.K, s.rows+int64(f.M), s.delays+int64(f.delayed())
	s.stored += s.sides*int64(symbolic.FrontEntries(int(f.K), int(f.M))) - (s.sides-1)*int64(f.K)
	s.flops += float64(s.sides) * symbolic.FrontFlops(int(f.K), int(f.M))
}

// endsFlat reports whether a tile's product would be mostly waste.
func (f *Front) endsFlat() bool { return f.Size <= flatSize && f.M*f.M*(f.K+4) <= flatProducts }

func (s *schedule) finish(batch []int32) {
	s.add(FinishFlat, blockThreads, batch, func(_ int32, f *Front) (rounds.Job, int32) {
		if !f.endsFlat() {
			return rounds.Job{}, 0
		}
		return rounds.Job{}, 1
	})
	s.add(Finish, blockThreads, batch, func(_ int32, f *Front) (rounds.Job, int32) {
		if f.endsFlat() {
			return rounds.Job{}, 0
		}
		updating, columns := tiles(f.M, f.M, s.sides == 1), int32(s.sides)*f.Summed
		blocks := max(updating, min(ceilDiv(columns, blockWarps), int32(1+int64(columns)*int64(f.Size)/storedPerBlock)))
		return rounds.Job{Width: blocks, Depth: updating}, blocks
	})
}

// planSolves lends them the squares' memory.
func (s *schedule) planSolves() {
	shapes := make([]rounds.Front, len(s.fronts))
	for i := range s.fronts {
		f := &s.fronts[i]
		shapes[i] = rounds.Front{K: f.K, M: f.M, Children: f.Children}
	}
	s.sweeps = rounds.Sweeps{N: s.arrays.N, Rows: s.rows}
	for i, list := range rounds.ListTiles(shapes, s.parent) {
		s.sweeps.Tiles[i], s.sweeps.Counts[i] = s.keep(memory.Bytes(list)), len(list)
	}
	s.squares.mark = mark{}
	s.sweeps.Space = s.take(&s.squares, s.sweeps.Bytes(s.element))
}
