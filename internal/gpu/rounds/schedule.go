package rounds

import (
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// smallSizes are the classes of small fronts. A launch reserves shared memory for the largest that it may hold.
var smallSizes = [...]int32{32, 64, LargestSmall}

const (
	// fewFronts all run at once on any GPU, so one launch serves them better than one for each class.
	fewFronts = 256
	idle      = math.MaxInt32
)

type scheduler struct {
	*Plan
	Tuning
	tree   *symbolic.Tree
	rounds *timetable

	ops    []Op
	flops  float64 // of the open segment
	active []int32 // the large fronts that are under way
	due    []int32 // for each side stream, the first round that needs a result of it
	turn   int
}

func (s *scheduler) run() {
	s.Jobs, s.due = memory.Raw[Job](2 * len(s.Fronts))[:0], slices.Repeat([]int32{idle}, s.SideStreams)
	for r := range int32(s.Depth) {
		s.join(r)
		s.startSmall(r)
		s.startLarge(r)
		s.step(r)
		s.update(r)
		if s.flops >= s.SegmentFlops || len(s.ops) >= s.SegmentOps || int(r) == s.Depth-1 {
			s.join(idle - 1)
			s.Segments, s.ops, s.flops = append(s.Segments, s.ops), nil, 0
		}
	}
}

func (s *scheduler) join(round int32) {
	for i, due := range s.due {
		if due <= round {
			s.ops, s.due[i] = append(s.ops, Op{Kind: Join, Stream: uint8(i + 1)}), idle
		}
	}
}

// batch makes one operation of the jobs that list adds.
func (s *scheduler) batch(op Op, list func(add func(job Job, blocks int))) {
	op.Lo = int32(len(s.Jobs))
	list(func(job Job, blocks int) {
		job.Block = int32(op.Blocks)
		s.Jobs, op.Blocks = append(s.Jobs, job), op.Blocks+blocks
	})
	if op.Hi = int32(len(s.Jobs)); op.Hi > op.Lo {
		s.ops = append(s.ops, op)
	}
}

func (s *scheduler) startSmall(round int32) {
	fronts, above := s.rounds.starting(round), int32(0)
	for _, size := range smallSizes {
		if len(fronts) <= fewFronts && size < LargestSmall {
			continue
		}
		s.batch(Op{Kind: Small, Size: int16(size)}, func(add func(Job, int)) {
			for _, front := range fronts {
				if n := s.Fronts[front].Size(); above < n && n <= size {
					add(Job{Front: front}, 1)
				}
			}
		})
		above = size
	}
}

func (s *scheduler) startLarge(round int32) {
	s.batch(Op{Kind: Assemble}, func(add func(Job, int)) {
		for _, front := range s.rounds.starting(round) {
			if f := &s.Fronts[front]; !f.isSmall() {
				add(Job{Front: front}, int(ceilDiv(f.Size(), AssembleColumns)))
				s.active = append(s.active, front)
			}
		}
	})
}

func (s *scheduler) step(round int32) {
	s.batch(Op{Kind: Step}, func(add func(Job, int)) {
		for _, front := range s.active {
			f, column := &s.Fronts[front], (round-s.rounds.start[front])*StepWidth
			add(Job{Front: front, Column: column, Width: min(StepWidth, f.K-column)}, int(max(1, ceilDiv(f.Size()-column-StepWidth, StepRows))))
		}
	})
}

// updateAfter returns the update that follows a front's step of this round, and the round that needs it.
//
// It is recursive Cholesky, unrolled: if the steps done are an odd multiple of 2^i, the last 2^i update the next 2^i.
// So most flops are in few deep products. After the last step, all the pivots update the rest.
func (s *scheduler) updateAfter(front, round int32) (job Job, due int32) {
	f, steps := &s.Fronts[front], round-s.rounds.start[front]+1
	if column, depth := steps*StepWidth, steps&-steps*StepWidth; column < f.K {
		return Job{Front: front, Column: column, Width: min(depth, f.K-column), Depth: depth}, round + 1
	}
	if f.M > 0 {
		due = s.rounds.start[s.tree.Parent[front]]
	}
	return Job{Front: front, Column: f.K, Width: f.M, Depth: f.K}, due
}

func (s *scheduler) flopsOf(job Job) float64 {
	rows := s.Fronts[job.Front].Size() - job.Column
	return float64(job.Depth) * float64(job.Width) * float64(2*rows-job.Width)
}

func (s *scheduler) update(round int32) {
	for _, front := range s.active {
		job, due := s.updateAfter(front, round)
		flops := s.flopsOf(job)
		if s.flops += flops; flops >= s.ProductFlops {
			s.batch(Op{Kind: Product, Stream: s.sideStream(due)}, func(add func(Job, int)) { add(job, 0) })
		}
	}
	later := s.active[:0]
	s.batch(Op{Kind: Update}, func(add func(Job, int)) {
		for _, front := range s.active {
			f := &s.Fronts[front]
			job, _ := s.updateAfter(front, round)
			if job.Width > 0 && s.flopsOf(job) < s.ProductFlops {
				rows, columns := int(ceilDiv(f.Size()-job.Column, TileSide)), int(ceilDiv(job.Width, TileSide))
				add(job, rows*columns-columns*(columns-1)/2)
			}
			if job.Column < f.K {
				later = append(later, front)
			}
		}
	})
	s.active = later
}

// sideStream takes an idle stream if there is one, and else each in turn.
func (s *scheduler) sideStream(due int32) uint8 {
	s.turn = (s.turn + 1) % len(s.due)
	chosen := slices.Index(s.due, idle)
	if chosen < 0 {
		chosen = s.turn
	}
	s.due[chosen] = min(s.due[chosen], due)
	return uint8(chosen + 1)
}
