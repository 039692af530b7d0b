package perf

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/probe"
	"github.com/tacho-solver/tacho/internal/task"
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
	path, err := want.cachePath()
	if err != nil {
		return nil, false
	}
	m, err := ReadFile(path)
	if err != nil || m.CPU != want.CPU || m.Kernel != want.Kernel || m.Threads != want.Threads {
		return nil, false
	}
	return m, true
}

// Load returns the [Cached] model, or else that of [Refresh]. A damaged or unwritable cache only costs it time.
func Load(ctx context.Context, threads int) (*Model, error) {
	if m, ok := Cached(threads); ok {
		return m, nil
	}
	return Refresh(ctx, Options{Threads: threads})
}

// Refresh calibrates, and returns the best of the new times and the cached ones, which it caches if it can.
func Refresh(ctx context.Context, o Options) (*Model, error) {
	m, err := Calibrate(ctx, o)
	if err != nil {
		return nil, err
	}
	// Tables that a memory limit cut short would make every later bound too low.
	whole := m.Read[len(m.Read)-1].Size >= 8<<quickLog
	if old, ok := Cached(o.Threads); ok {
		m.improve(old)
	}
	if path, err := m.cachePath(); whole && err == nil && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
		_ = m.WriteFile(ctx, path) // the next use calibrates again
	}
	return m, nil
}
