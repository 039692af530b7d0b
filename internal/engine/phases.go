package engine

// The record of phases. Each timed call is a lap, which goes to the factor's own log and to the watcher of its context.

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A Phase is a part of a run. They are listed in the order of a report.
type Phase uint8

// The phases.
const (
	Reading Phase = iota + 1
	Ordering
	Analyzing
	Factoring
	Refactoring
	Updating
	Downdating
	Inverting
	Solving
	Checking
	Transferring
)

var phaseNames = [...]string{"", "read", "order", "symbolic", "factor", "refactor", "update", "downdate", "inverse", "solve", "check", "transfer"}

// String returns the name in the JSON results.
func (p Phase) String() string { return phaseNames[p] }

// PhaseNames lists them all.
func PhaseNames() []string { return slices.Clone(phaseNames[Reading:]) }

// A Lap is one run of a phase, or a further part of its last.
type Lap struct {
	Phase Phase
	// Adds says that the time adds to the phase's. Failed laps are not recorded.
	Adds, Failed bool
	// Columns are the right-hand sides, and Refinements the steps that they took.
	Columns, Refinements int
	// Aside is the time of another phase that passed meanwhile, and is not in Elapsed.
	Elapsed, Aside time.Duration
	// Counter is nil for a lap that leaves the phase's work as it is.
	Counter Counter
	// Tallied is what routines counted during the lap, beside the counter's work.
	Tallied Effort
	Steps   []Step
}

// Work returns all the work of a lap from a [Log].
func (l Lap) Work() Work { return l.Counter.Work(l.Phase, l.Columns).With(l.Tallied, l.Refinements) }

// A Step is a named part of a phase.
type Step struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

// A Splitter takes out of a factor's lap what belongs to a phase of its back end, and returns that as a lap, if any.
type Splitter interface {
	Split(lap Lap) (own Lap, other *Lap)
}

// A Watcher follows the calls that are given its context, one at a time.
type Watcher interface {
	// Watch starts a lap, and returns the context of its work. Stop is called at its end, and then Add.
	Watch(ctx context.Context, phase Phase) (work context.Context, stop func())
	Add(Lap)
}

type (
	watcherKey    struct{}
	unrecordedKey struct{}
)

// Watched returns a context under which w sees each lap. A nil watcher sees none.
func Watched(ctx context.Context, w Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, w)
}

// WatcherOf returns the watcher of a context, or nil.
func WatcherOf(ctx context.Context) Watcher {
	w, _ := ctx.Value(watcherKey{}).(Watcher)
	return w
}

// A Stopwatch times one lap.
type Stopwatch struct {
	phase   Phase
	log     *Log
	watcher Watcher
	stop    func()
	start   time.Duration
}

var epoch = time.Now()

// clock is cheaper than time.Now, which reads the wall clock too.
func clock() time.Duration { return time.Since(epoch) }

// Begin starts a lap for a log, which may be nil. The watcher sees no lap within another.
func Begin(ctx context.Context, log *Log, phase Phase) (context.Context, Stopwatch) {
	w := Stopwatch{phase: phase, log: log, watcher: WatcherOf(ctx)}
	if log != nil && ctx.Value(unrecordedKey{}) != nil {
		w.log = nil
	}
	if w.watcher != nil {
		ctx, w.stop = w.watcher.Watch(Watched(ctx, nil), phase)
	}
	if w.isRunning() {
		w.start = clock()
	}
	return ctx, w
}

func (w *Stopwatch) isRunning() bool { return w.log != nil || w.watcher != nil }

// End records the lap, with its time and, unless it names another, its phase.
func (w *Stopwatch) End(lap Lap) {
	if w.isRunning() {
		w.Add(w.finish(lap))
	}
}

func (w *Stopwatch) finish(lap Lap) Lap {
	if lap.Elapsed = clock() - w.start - lap.Aside; w.stop != nil {
		w.stop()
	}
	if lap.Phase == 0 {
		lap.Phase = w.phase
	}
	return lap
}

// Add records a lap that has its time.
func (w *Stopwatch) Add(lap Lap) {
	if lap.Failed {
		return
	}
	lap.Elapsed = max(lap.Elapsed, time.Nanosecond) // a coarse clock must not make an efficiency infinite
	if w.log != nil {
		w.log.add(lap)
	}
	if w.watcher != nil {
		w.watcher.Add(lap)
	}
}

// end is [Stopwatch.End] for the work of a factor, whose lock is held.
func (f *Factor[T]) end(w Stopwatch, lap Lap) {
	if !w.isRunning() {
		return
	}
	if lap = w.finish(lap); lap.Phase != Checking || lap.Columns > 0 {
		lap.Counter = (*counter[T])(f)
	}
	var other *Lap
	if f.Splitter != nil {
		lap, other = f.Splitter.Split(lap)
	}
	if w.Add(lap); other != nil {
		w.Add(*other)
	}
}

// A Log keeps the latest run of each phase. The check is that of the latest solve.
type Log struct {
	mu      sync.Mutex
	entries [Transferring + 1]entry
	singles int
}

// SingleSolves counts the solves with one right-hand side since the last factorization.
func (l *Log) SingleSolves() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.singles
}

type entry struct {
	elapsed              time.Duration
	counter              Counter
	tallied              Effort
	columns, refinements int32
}

func (l *Log) add(lap Lap) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := &l.entries[lap.Phase]
	if !lap.Adds {
		if *e = (entry{}); lap.Phase == Solving {
			l.entries[Checking] = entry{}
		}
	}
	e.elapsed, e.refinements = e.elapsed+lap.Elapsed, e.refinements+int32(lap.Refinements)
	if e.tallied = append(e.tallied, lap.Tallied...); !lap.Adds && lap.Phase == Solving && lap.Columns == 1 {
		l.singles++
	} else if lap.Phase == Factoring || lap.Phase == Refactoring {
		l.singles = 0
	}
	if lap.Counter != nil {
		e.counter, e.columns = lap.Counter, int32(lap.Columns)
	}
}

// Laps returns a lap for each phase that has run, with its work as the counter.
func (l *Log) Laps() (laps []Lap) {
	l.mu.Lock()
	entries := l.entries
	l.mu.Unlock()
	for phase, e := range entries {
		lap := Lap{Phase: Phase(phase), Elapsed: e.elapsed, Columns: int(e.columns), Refinements: int(e.refinements), Counter: Work{}, Tallied: e.tallied}
		if e.counter != nil {
			lap.Counter = e.counter.Work(lap.Phase, lap.Columns)
		}
		laps = append(laps, lap)
	}
	return slices.DeleteFunc(laps, func(lap Lap) bool { return lap.Elapsed == 0 })
}

// Laps is [Log.Laps] of the factor's log.
func (f *Factor[T]) Laps() []Lap {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.Log == nil {
		return nil
	}
	return f.Log.Laps()
}
