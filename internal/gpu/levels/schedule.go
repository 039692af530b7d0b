package levels

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

const (
	blockThreads = 128
	blockWarps   = blockThreads / 32
	// searchThreads take the rows of a large front, and searchedRows take them no longer than a step would.
	searchThreads, searchedRows = 512, 10
	// Another pass of steps follows one that took at least this part of its rows.
	passYield = 4
	// storedPerBlock entries of a panel keep a block busy.
	storedPerBlock = 8192
	// judgedPerBlock pivots do too.
	judgedPerBlock = 1024
)

// A schedule is the operations that factored the last matrix, as far as they went. It knows no scalar type.
type schedule struct {
	space
	arrays       Arrays
	launch       func(Arrays, Op)
	prepare      func(Arrays, rounds.Sweeps)
	segmentFlops float64
	layout

	ops     []Op
	batches []state // at the start of each
	state
	whole  bool
	status Status
	sweeps rounds.Sweeps

	jobs   []rounds.Job // of the operations from number queued on, which the device has not got
	queued int
	taken  []int32 // by fronts
}

// A state is all that the planning of a batch takes from those before.
type state struct {
	level, front, pivots int32
	flowing              int32 // so many fronts before front have run, and have no operations yet
	op                   int
	rows, stored, delays int64 // rows of updates
	flops, added         float64
	marks                [5]mark
}

func (s *schedule) lasting() [5]*pool {
	return [...]*pool{&s.index, &s.panels, &s.updates[0], &s.updates[1], &s.updates[lowUpdates]}
}

const never = math.MaxUint32

// run factors the matrix that the device holds, unless delays add more than so many operations.
func (s *schedule) run(ctx context.Context, patience int64) {
	s.Put(s.arrays.Status, memory.Bytes([]Status{{Halt: never, Ticket: never, Least: math.MaxUint64}}))
	if !s.whole {
		s.rewind(0, state{})
	} else if s.replay(ctx) {
		s.bear(patience)
		return
	}
	s.whole = false
	s.Put(s.arrays.Status, memory.Bytes([]uint32{never}))
	for int(s.front) < len(s.fronts) && !s.Fail(ctx.Err()) {
		s.runBatch(patience)
	}
	if !s.Fail(nil) {
		s.endFlow()
		s.ops = append(s.ops, Op{Kind: Judge, Threads: blockThreads, Blocks: int(s.arrays.N/judgedPerBlock) + 1})
		s.flush()
		s.op = len(s.ops)
		s.planSolves()
		s.getStatus()
	}
	s.whole = !s.Fail(nil)
}

func (s *schedule) getStatus() { s.Get(memory.Bytes(unsafe.Slice(&s.status, 1)), s.arrays.Status) }

func (s *schedule) bear(patience int64) bool {
	return s.added <= float64(patience) || !s.Fail(frontal.ErrDelays)
}

// replay reports whether it has run to the end or failed. Otherwise it has rewound to the batch that went another way.
func (s *schedule) replay(ctx context.Context) bool {
	op, flops := 0, 0.0
	s.arrays.Epoch++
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
		if s.getStatus(); s.Fail(ctx.Err()) {
			break
		}
		if flops = end.flops; s.status.Halt != never {
			halted := slices.IndexFunc(append(s.batches, s.state), func(b state) bool { return b.op > int(s.status.Halt) }) - 1
			s.rewind(halted, s.batches[halted])
			return false
		}
	}
	return true
}

// rewind forgets a batch and all later ones. The updates that it reads are still there.
func (s *schedule) rewind(batch int, start state) {
	s.state, s.batches = start, s.batches[:batch]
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
	s.jobs = slices.Grow(s.jobs, len(fronts))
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

// place gives the device the jobs of the operations that have been added.
func (s *schedule) place() {
	jobs := s.keep(memory.Bytes(s.jobs))
	for ; s.queued < len(s.ops); s.queued++ {
		s.ops[s.queued].Jobs, jobs = jobs, cuda.At[rounds.Job](jobs, int64(s.ops[s.queued].Count))
	}
	s.jobs = s.jobs[:0]
}

// flush launches them too.
func (s *schedule) flush() {
	first := s.queued
	s.place()
	for op := first; op < len(s.ops); op++ {
		s.launchOp(op)
	}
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

func (s *schedule) putChildren(lo, hi int32) {
	first, last := s.fronts[lo].Child, &s.fronts[hi-1]
	s.Put(cuda.At[Child](s.arrays.Children, int64(first)), memory.Bytes(s.children[first:last.Child+last.Children]))
}

func (s *schedule) runBatch(patience int64) {
	start := s.state
	small, large := s.open(patience)
	if s.Fail(nil) {
		return
	}
	lo, hi := s.front, s.front+int32(len(small)+len(large))
	flows := s.level < s.lowLevels && len(large) == 0
	if !flows {
		s.endFlow()
	}
	if s.flowing == 0 {
		for i, p := range s.lasting() {
			start.marks[i] = p.mark
		}
		start.flowing, start.op = 0, s.op
		s.batches = append(s.batches, start)
	}
	s.putFronts(lo, hi)
	s.putChildren(lo, hi)
	beside := len(small) > 0 && len(large) > 0
	s.addWhole(small, lo, beside)
	counted := len(s.ops)
	if !s.eliminate(large, lo, hi, beside) {
		return
	}
	for front := lo; front < hi; front++ {
		s.settle(front)
	}
	s.putFronts(lo, hi)
	for _, op := range s.ops[s.op:counted] {
		op.Beside = false
		s.launch(s.arrays, op)
	}
	s.finish(large)
	if s.flush(); flows {
		s.ops, s.queued, s.flowing = s.ops[:s.op], s.op, s.flowing+hi-lo
	}
	s.front, s.op = hi, len(s.ops)
}

// endFlow gives a replay the operations of the low levels that have run since the last.
func (s *schedule) endFlow() {
	fronts := make([]int32, s.flowing)
	for i := range fronts {
		fronts[i] = s.front - s.flowing + int32(i)
	}
	s.addWhole(fronts, s.front-s.flowing, false)
	s.place()
	s.flowing, s.op = 0, len(s.ops)
}

// eliminate finds the pivots of the large fronts among [lo, hi), and reads the counts of all.
func (s *schedule) eliminate(large []int32, lo, hi int32, joins bool) bool {
	s.assemble(large)
	for trying := large; len(trying) > 0; {
		before := s.leftOf(trying)
		if s.pass(slices.Clone(trying)); !s.count(lo, hi) {
			return false
		}
		trying = s.stillTrying(trying, before)
	}
	s.add(Search, searchThreads, large, func(front int32, _ *Front) (rounds.Job, int32) { return rounds.Job{Depth: s.left(front)}, 1 })
	s.ops[len(s.ops)-1].Joins = joins
	return s.count(lo, hi) && (!slices.Contains(s.taken[lo:hi], -1) || !s.Fail(frontal.ErrOverflow))
}

// open sizes and places as many of the level's next fronts as the workspace holds. The small ones need none of it.
func (s *schedule) open(patience int64) (small, large []int32) {
	if s.front == s.starts[s.level+1] {
		if s.level++; s.level >= s.lowLevels {
			s.updatesOf(s.level).mark = mark{}
		}
	}
	s.squares.mark, small = mark{}, make([]int32, 0, s.starts[s.level+1]-s.front)
	for front, bytes := s.front, int64(0); front < s.starts[s.level+1]; front++ {
		f, inherited := &s.fronts[front], int32(0)
		for c, child := range s.childrenOf(f) {
			s.children[int(f.Child)+c].Offset, inherited = inherited, inherited+s.fronts[child.Front].delayed()
		}
		own, later := f.Summed-f.Inherited, f.Size-f.Summed
		f.Inherited, f.Summed, f.Size, f.K = inherited, own+inherited, own+inherited+later, -1
		isSmall := s.squareBytes(f) <= s.sharedBytes
		if !isSmall {
			if bytes += s.squareBytes(f); bytes > s.batchBytes && len(large) > 0 {
				break
			}
		}
		if inherited > 0 {
			if s.added += symbolic.FrontFlops(int(f.Summed), int(later)) - symbolic.FrontFlops(int(own), int(later)); !s.bear(patience) {
				break
			}
		}
		if s.taken[front] = 0; isSmall {
			small = append(small, front)
		} else {
			f.Square, large = s.take(&s.squares, s.squareBytes(f)), append(large, front)
		}
	}
	return small, large
}

func ceilDiv(a, b int32) int32 { return (a + b - 1) / b }

func (s *schedule) assemble(batch []int32) {
	s.add(Assemble, blockThreads, batch, func(_ int32, f *Front) (rounds.Job, int32) {
		return rounds.Job{}, ceilDiv(f.Size, blockWarps)
	})
	s.add(Scatter, blockThreads, batch, func(_ int32, f *Front) (rounds.Job, int32) {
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

// stillTrying returns the fronts that are worth another pass, given the rows that each had before the last.
func (s *schedule) stillTrying(fronts, before []int32) (trying []int32) {
	for i, front := range fronts {
		if left := s.left(front); left > searchedRows && passYield*(before[i]-left) >= before[i] {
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

// settle places what a front leaves, now that its pivots are counted.
func (s *schedule) settle(front int32) {
	f := &s.fronts[front]
	f.First, f.K, f.M, f.Vector = s.pivots, s.taken[front], f.Size-s.taken[front], s.rows
	f.Panel, f.Update, f.Labels = s.take(&s.panels, s.panelBytes(f)), s.take(s.updatesOf(s.level), s.updateBytes(f)), s.take(&s.index, s.labelBytes(f))
	s.pivots, s.rows, s.delays = s.pivots+f.K, s.rows+int64(f.M), s.delays+int64(f.delayed())
	s.stored += s.sides*int64(symbolic.FrontEntries(int(f.K), int(f.M))) - (s.sides-1)*int64(f.K)
	s.flops += float64(s.sides) * symbolic.FrontFlops(int(f.K), int(f.M))
}

func (s *schedule) finish(batch []int32) {
	s.add(Finish, blockThreads, batch, func(_ int32, f *Front) (rounds.Job, int32) {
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
	s.sweeps = rounds.Sweeps{N: s.arrays.N, Rows: s.rows, Fronts: int64(len(s.fronts))}
	for i, list := range rounds.ListTiles(shapes, s.parent) {
		s.sweeps.Tiles[i], s.sweeps.Counts[i] = s.keep(memory.Bytes(list)), len(list)
	}
	s.squares.mark = mark{}
	s.sweeps.Space, s.sweeps.Links = s.take(&s.squares, s.sweeps.Bytes(s.element)), s.take(&s.index, s.sweeps.LinkBytes())
	s.prepare(s.arrays, s.sweeps)
}
