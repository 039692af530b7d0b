package main

// A core draws more from memory by several streams than by one. So a large panel's strips are dealt into equal runs, and one
// strip of each is read at a time.
const (
	streams = 4
	// leastRun bytes repay the cold start of a stream.
	leastRun = 8192
	// runAhead is the distance of the prefetch in all runs but the last, which leads into what follows the panel.
	runAhead = 768
)

// inRun is the place in a run that matches m in the first.
func (s *sweepWriter) inRun(run int) address {
	return [...]address{at(s.m), indexed(s.m, s.a, 1), indexed(s.m, s.a, 2), indexed(s.m, s.b, 1)}[run]
}

// inStreams takes as many whole strips from left as it can. Strips reads one of each run, and moves m and wide past that of
// the first. Meanwhile a and b are one and three runs of the panel, and c is one of Wide, all in the sweep's direction.
func (s *sweepWriter) inStreams(strips func()) {
	perRun := s.front
	s.mov(perRun, s.left)
	s.shr(perRun, log2(streams*s.lanes()))
	s.mov(s.a, perRun)
	s.mul(s.a, s.arg("Depth"))
	s.unless(s.a, less, imm(leastRun/s.vectorBytes()), func() {
		s.keep(s.left, streams*s.lanes()-1)
		s.mov(s.c, imm(0))
		choose(s.descends, s.sub, s.add)(s.c, perRun)
		s.shl(s.c, log2(s.vectorBytes()))
		s.mul(s.set(s.a, "Depth"), s.c)
		s.mov(s.b, s.a)
		s.add(s.b, s.a)
		s.add(s.b, s.a)
		s.countDown(perRun, 1, strips)
		for range streams - 1 {
			s.add(s.m, s.a)
			s.add(s.wide, s.c)
		}
	})
}

// eachWide writes body for the vector of Wide that goes with each run's strip.
func (s *sweepWriter) eachWide(body func(run int, x address)) {
	s.over(s.wide, s.step, func() {
		s.mov(s.count, s.wide)
		for run := range streams {
			body(run, at(s.count))
			s.add(s.count, s.c)
		}
	})
}

func (s *sweepWriter) eachRowOfRuns(row func()) {
	s.set(s.count, "Depth")
	s.eachRow(func() {
		for run := range streams {
			s.fetchAt(s.inRun(run), choose(run == streams-1, fetchAhead, runAhead))
		}
	}, func(int) { row() })
}

func (s *sweepWriter) ofRun(run, part int) vec { return unknowns + vec(run*s.parts+part) }

// forwardStrips takes the product of a strip of each run with Narrow from Wide.
func (s *sweepWriter) forwardStrips() {
	const entries, x = 0, 1
	for v := range streams * s.parts {
		s.zero(s.ofRun(0, v))
	}
	s.set(s.narrow, "Narrow")
	s.eachRowOfRuns(func() {
		for part := range s.parts {
			s.splat(x+vec(part), at(s.narrow).plus(part*s.realBytes))
		}
		for run := range streams {
			s.load(entries, s.inRun(run))
			for part := range s.parts {
				s.fms(s.ofRun(run, part), entries, x+vec(part))
			}
		}
		s.add(s.narrow, imm(s.bytes()))
	})
	s.eachWide(func(run int, wide address) {
		if s.complex() {
			s.timesI(x, s.ofRun(run, 1), sweepSigns)
			s.vadd(s.ofRun(run, 0), s.ofRun(run, 0), x)
		}
		s.load(x, wide)
		s.vadd(x, x, s.ofRun(run, 0))
		s.store(wide, x)
	})
}

// backwardStrips is spreadColumns for a strip of each run.
func (s *sweepWriter) backwardStrips() {
	const entries, sum = 0, 1
	s.eachWide(func(run int, wide address) {
		s.load(s.ofRun(run, 0), wide)
		s.splitParts(s.ofRun(run, 0))
	})
	s.aimSums(s.set(s.count, "Depth"))
	s.eachRowOfRuns(func() {
		s.sub(s.sums, imm(s.vectorBytes()))
		s.load(sum, at(s.sums))
		for run := range streams {
			s.load(entries, s.inRun(run))
			s.takeProduct(sum, entries, s.ofRun(run, 0))
		}
		s.store(at(s.sums), sum)
	})
}
