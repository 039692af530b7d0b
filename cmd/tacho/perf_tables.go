package main

import (
	"context"
	"fmt"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/microbench"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/transport"
	"github.com/tacho-solver/tacho/perf"
)

// measureTables returns the tables of this moment, and gives the run the cached model that they have improved.
// Under --model it measures nothing, and both are that model.
func (p *perfRun) measureTables(ctx context.Context) (*perf.Model, error) {
	if p.Model = p.model; p.Model != nil {
		return p.Model, nil
	}
	measured, err := perf.Calibrate(ctx, perf.Options{Threads: p.threads, Full: p.full})
	if err == nil {
		p.Model = perf.Remember(ctx, measured)
	}
	return measured, err
}

// tableKernel makes a kernel of a function that shows some of a model's tables.
func tableKernel(show func(*perfRun, *perf.Model) error) perfKernel {
	return func(ctx context.Context, p *perfRun) error {
		m, err := p.measureTables(ctx)
		if err != nil {
			return err
		}
		return show(p, m)
	}
}

func perfModel(ctx context.Context, p *perfRun) error {
	if _, err := p.measureTables(ctx); err != nil {
		return err
	}
	for _, show := range []func(*perfRun, *perf.Model) error{(*perfRun).showLaunch, (*perfRun).showStream, (*perfRun).showGather} {
		if err := show(p, p.Model); err != nil {
			return err
		}
	}
	p.showTable("Ping-pong: half of a round trip", report.Case{Benchmark: "pingpong", Name: "pingpong"}, p.Model.PingPong)
	p.showTable("Halo-pong: half of a round trip", report.Case{Benchmark: "halopong", Name: "halopong"}, p.Model.HaloPong)
	return nil
}

func (p *perfRun) showTable(title string, like report.Case, t perf.Table) {
	p.RecordTable(like, t)
	p.tables = append(p.tables, titledTable{title, report.RateTable([]string{like.Name}, t)})
}

func (p *perfRun) showLaunch(m *perf.Model) error {
	first := len(p.Cases)
	for _, point := range m.Launch {
		p.Cases = append(p.Cases, report.Case{Benchmark: "latency", Name: "latency", Size: point.Size, Unit: "iterations",
			Threads: m.Threads, Timing: report.Timing{Seconds: point.Seconds}})
	}
	p.tables = append(p.tables, titledTable{"Launch of an empty parallel loop", report.CaseTable(p.Cases[first:])})
	return nil
}

func (p *perfRun) showGather(m *perf.Model) error {
	p.showTable("Sum of an array in random order", report.Case{Benchmark: "gather", Name: "gather", Threads: m.Threads}, m.Gather)
	return nil
}

func (p *perfRun) showStream(m *perf.Model) error {
	var names []string
	var raws, correcteds []perf.Table
	for _, s := range []perf.Stream{perf.Copy, perf.Add, perf.Read, perf.Write} {
		raw, err := m.Raw(s)
		if err != nil {
			return err
		}
		corrected, err := m.Corrected(s)
		if err != nil {
			return err
		}
		p.RecordTable(report.Case{Benchmark: "stream", Name: string(s), Threads: m.Threads}, raw)
		for i, point := range corrected {
			p.Cases[len(p.Cases)-len(raw)+i].CorrectedSeconds = point.Seconds
		}
		names, raws, correcteds = append(names, string(s)), append(raws, raw), append(correcteds, corrected)
	}
	p.tables = append(p.tables,
		titledTable{"STREAM: one transaction for each value of an array", report.RateTable(names, raws...)},
		titledTable{"STREAM, less the launch latency", report.RateTable(names, correcteds...)})
	return nil
}

// messageRanks is --parts, or else a rank for each thread and at least two.
func (p *perfRun) messageRanks() int {
	if p.parts > 0 {
		return p.parts
	}
	return max(2, min(p.threads, transport.MaxThreadRanks))
}

func perfPingPong(ctx context.Context, p *perfRun) error {
	return p.pingPong(microbench.OnThreads(ctx, p.messageRanks()))
}

func (p *perfRun) pingPong(l microbench.Launcher) error {
	t, err := microbench.PingPong(l, p.either(20, 24))
	p.showTable("Half of a round trip", report.Case{Name: "pingpong", Parts: l.Ranks}, t)
	return err
}

func perfHaloPong(ctx context.Context, p *perfRun) error {
	return p.haloPong(ctx, microbench.OnThreads(ctx, p.messageRanks()))
}

// haloPong puts its table in the model that -o saves, but not in the cache, since it belongs to one matrix.
func (p *perfRun) haloPong(ctx context.Context, l microbench.Launcher) error {
	return p.eachPattern(ctx, []string{"gallery:poisson3d:32"}, 0, func(name string, pattern *crs.Pattern) error {
		t, err := microbench.HaloPong(l, pattern, p.either(20, 24))
		if err != nil {
			return err
		}
		p.showTable(fmt.Sprintf("Half of a round trip between the neighbours of %s in %d parts", name, l.Ranks),
			report.Case{Name: "halopong", Matrix: name, Parts: l.Ranks}, t)
		if p.output != "" && len(t) > 0 {
			if err = p.loadModel(ctx); err == nil {
				p.Model.HaloPong = t
			}
		}
		return err
	})
}
