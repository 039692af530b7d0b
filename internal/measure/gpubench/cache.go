package gpubench

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/measure/machine"
	"github.com/tacho-solver/tacho/internal/sys/safefile"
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

// Tables returns the tables of the GPU of that name: those of a given model, else the cached ones unless fresh, else
// ones that it has just measured and cached.
func Tables(ctx context.Context, source *machine.Source, name string, fresh bool) (tables *perf.Device, measured bool, err error) {
	if tables = given(source); tables == nil && !fresh {
		tables = Cached(name)
	}
	if tables != nil {
		return tables, false, nil
	}
	err = WithDevice(func(d *cuda.Device) (err error) {
		tables, err = TablesOf(ctx, source, d, false)
		return err
	})
	return tables, true, err
}

// TablesOf returns the tables of a given model, or else measures and caches those of an open device.
func TablesOf(ctx context.Context, source *machine.Source, d *cuda.Device, full bool) (*perf.Device, error) {
	if m := given(source); m != nil {
		return m, nil
	}
	m, err := Calibrate(ctx, d, full)
	if err == nil {
		Remember(ctx, m)
	}
	return m, err
}

func given(source *machine.Source) *perf.Device {
	if !source.Given {
		return nil
	}
	return source.Model.Device
}

// WithDevice opens the driver for the time of body.
func WithDevice(body func(*cuda.Device) error) error {
	d, err := cuda.Open()
	if err != nil {
		return err
	}
	return cmp.Or(body(d), d.Close())
}
