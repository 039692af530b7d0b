package gpubench

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/tacho-solver/tacho/internal/probe"
	"github.com/tacho-solver/tacho/internal/safefile"
	"github.com/tacho-solver/tacho/perf"
)

func cachePath(name string) (string, error) { return probe.CachePath(perf.Version, name, "cuda", 1) }

// Cached returns the tables of the GPU of that name from the user's cache folder, or nil unless sound ones are there.
func Cached(name string) *perf.Device {
	path, err := cachePath(name)
	if err != nil {
		return nil
	}
	m := new(perf.Device)
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, m) != nil || m.Validate() != nil || m.Name != name {
		return nil
	}
	return m
}

// Remember caches a GPU's tables, unless a lack of memory cut them short. If that fails, the next use measures again.
func Remember(ctx context.Context, m *perf.Device) {
	if path, err := cachePath(m.Name); err == nil && len(m.Read) > quickLog && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
		_ = safefile.Write(ctx, path, func(w io.Writer) error { return json.NewEncoder(w).Encode(m) })
	}
}
