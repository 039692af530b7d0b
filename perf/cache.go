package perf

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// CPU describes this machine's processor, as its models do.
func CPU() string {
	c := &cpuid.CPU
	return strings.TrimSpace(fmt.Sprintf("%s (%s, family %d, model %d)", c.BrandName, runtime.GOARCH, c.Family, c.Model))
}

// identify returns an empty model of this machine. Threads beyond GOMAXPROCS add nothing to what it can do.
func identify(threads int) (*Model, error) {
	name, err := kernel.Selected()
	if err != nil {
		return nil, err
	}
	return &Model{Version: Version, CPU: CPU(), Kernel: name, Threads: min(task.Threads(threads), runtime.GOMAXPROCS(0))}, nil
}

func (m *Model) cachePath() (string, error) {
	return probe.CachePath(Version, m.CPU, m.Kernel, m.Threads)
}

// Cached returns the model of this CPU, kernel set and thread count from the user's cache folder, if a sound one is
// there. Zero threads means GOMAXPROCS.
func Cached(threads int) (*Model, bool) {
	want, err := identify(threads)
	if err != nil {
		return nil, false
	}
	return want.cached()
}

func (m *Model) cached() (*Model, bool) {
	path, err := m.cachePath()
	if err != nil {
		return nil, false
	}
	old, err := ReadFile(path)
	if err != nil || old.CPU != m.CPU || old.Kernel != m.Kernel || old.Threads != m.Threads {
		return nil, false
	}
	return old, true
}

// Load returns the [Cached] model, or else, or if that lacks a table, calibrates one and caches it.
// A damaged or unwritable cache only costs it time.
func Load(ctx context.Context, threads int) (*Model, error) {
	if m, ok := Cached(threads); ok && len(m.Chase) > 0 {
		return m, nil
	}
	m, err := Calibrate(ctx, Options{Threads: threads})
	if err != nil {
		return nil, err
	}
	return Remember(ctx, m), nil
}

// Remember improves the cached model by one that [Calibrate] gave: it returns the best of both for each size, and caches
// that if it can.
func Remember(ctx context.Context, measured *Model) *Model {
	m := &Model{Version: Version, CPU: measured.CPU, Kernel: measured.Kernel, Threads: measured.Threads}
	m.improve(measured)
	if old, ok := m.cached(); ok {
		m.improve(old)
	}
	m.DiskRead, m.DiskWrite = nil, nil // they are of one directory
	// Tables that a memory limit cut short would make every later bound too low.
	whole := m.Read.search(8<<quickLog) < len(m.Read)
	if path, err := m.cachePath(); whole && err == nil && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
		_ = m.WriteFile(ctx, path) // the next use calibrates again
	}
	return m
}
