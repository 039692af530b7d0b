package perf

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tacho-solver/tacho/internal/sys/safefile"
)

// maxFileBytes is a hundred times the size of a full model.
const maxFileBytes = 4 << 20

// A FormatError reports a model file that is damaged, or from a newer version.
type FormatError struct {
	Path   string
	Reason string
}

func (e *FormatError) Error() string { return e.Path + ": " + e.Reason }

// ReadFile reads a model that [Model.WriteFile] saved. A file that is no whole model gives a [*FormatError].
func ReadFile(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes))
	if err != nil {
		return nil, err
	}
	// The version is read alone first, since a newer one may give other types to the same keys.
	var head struct{ Version int }
	if json.Unmarshal(text, &head) == nil && head.Version > Version {
		return nil, &FormatError{path, fmt.Sprintf("the machine model is from a newer version of tacho: its format is %d, and this one reads up to %d", head.Version, Version)}
	}
	m := new(Model)
	if err = json.Unmarshal(text, m); err == nil {
		err = m.validate()
	}
	if err != nil {
		return nil, &FormatError{path, fmt.Sprintf("the machine model is damaged: %v; \"tacho perf -o FILE\" writes a new one", err)}
	}
	return m, nil
}

func (m *Model) validate() error {
	switch {
	case m.Version < 1:
		return errors.New("it has no version")
	case m.Threads < 1:
		return errors.New("it has no thread count")
	case !plausible(m.PeakDouble) || !plausible(m.PeakSingle):
		return errors.New("a peak rate is missing or out of range")
	}
	tables := m.tables()
	maps.DeleteFunc(tables, func(_ string, t *Table) bool {
		return len(*t) == 0 && slices.Contains([]*Table{&m.Chase, &m.Touch, &m.DiskRead, &m.DiskWrite}, t)
	})
	for name, t := range m.Routines {
		tables[strconv.Quote(name)] = &t
	}
	if m.Device != nil {
		return cmp.Or(m.Device.Validate(), validateTables("its", tables))
	}
	return validateTables("its", tables)
}

func validateTables(owner string, tables map[string]*Table) error {
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if t := *tables[name]; len(t) == 0 {
			return fmt.Errorf("%s %s table is empty", owner, name)
		} else if !t.valid() {
			return fmt.Errorf("%s %s table needs ascending sizes and positive times", owner, name)
		}
	}
	return nil
}

// WriteFile saves m as JSON, whole or not at all.
func (m *Model) WriteFile(ctx context.Context, path string) error {
	if err := m.validate(); err != nil {
		return fmt.Errorf("perf: the model cannot be saved: %w", err)
	}
	return safefile.Write(ctx, path, func(w io.Writer) error { return json.NewEncoder(w).Encode(m) })
}
