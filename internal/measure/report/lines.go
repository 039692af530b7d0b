package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tacho-solver/tacho/perf"
)

// A Line is what a comparison takes from one JSON line of any command.
type Line struct {
	Result
	// The keys of "tacho perf KERNEL".
	Name       string  `json:"name"`
	Size       int64   `json:"size"`
	Seconds    float64 `json:"seconds"`
	Efficiency float64 `json:"efficiency"`
	// The keys of "tacho gemm" and "tacho trsm", beside n.
	M      int     `json:"m"`
	K      int     `json:"k"`
	GFlops float64 `json:"gflops"`
	Peak   float64 `json:"peak_gflops"`
}

// label is what matches a line to its partner in another run.
func (l *Line) label() string {
	switch {
	case l.Name != "" && l.Matrix != "":
		return fmt.Sprintf("%s of %s at size %d", l.Name, l.Matrix, l.Size)
	case l.Name != "":
		return fmt.Sprintf("%s at size %d", l.Name, l.Size)
	case l.Matrix == "" && l.GFlops > 0:
		return fmt.Sprintf("m = %d, n = %d, k = %d", l.M, l.N, l.K)
	}
	return l.Matrix
}

// timings returns the phases of a matrix, or the one time of another line as a phase without a name.
func (l *Line) timings() []*Phase {
	switch {
	case l.Name != "":
		return []*Phase{{Timing: Timing{Seconds: l.Seconds, Efficiency: l.Efficiency}}}
	case l.Matrix == "" && l.GFlops > 0:
		t := Timing{Seconds: 2 * float64(l.M) * float64(l.N) * float64(cmp.Or(l.K, l.M)) / l.GFlops / 1e9}
		if l.Peak > 0 {
			t.Efficiency = l.GFlops / l.Peak
		}
		return []*Phase{{Timing: t}}
	}
	return l.Phases
}

func (l *Line) validate() error {
	if l.Schema < 1 {
		return errors.New(`it has no "schema"`)
	}
	if l.label() == "" {
		return errors.New("it names no matrix or case")
	}
	for _, p := range l.timings() {
		if p == nil || !(p.Seconds > 0) || p.Efficiency < 0 || slices.ContainsFunc(slices.Concat(p.Samples, p.Pace), func(s float64) bool { return s <= 0 }) {
			return errors.New("a time is missing or not positive")
		}
	}
	if value(l.BackwardError) < 0 || value(l.NNZL) < 0 || l.PeakRSSBytes < 0 {
		return errors.New("an error or a count is negative")
	}
	return nil
}

func value[T int | int64 | float64](x *T) float64 {
	if x == nil {
		return 0
	}
	return float64(*x)
}

// ReadLines reads the output of a --json run. What is damaged or from a newer version gives a *perf.FormatError.
func ReadLines(name string, r io.Reader) (lines []*Line, err error) {
	var seen bytes.Buffer
	decoder := json.NewDecoder(io.TeeReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), &seen))
	for {
		decoder.More() // passes white space, so that the offset is the next line's
		start := decoder.InputOffset()
		line := new(Line)
		err := decoder.Decode(line)
		refuse := func(format string, args ...any) error {
			number := 1 + bytes.Count(seen.Bytes()[:start], []byte("\n"))
			return &perf.FormatError{Path: name, Reason: fmt.Sprintf("line %d ", number) + fmt.Sprintf(format, args...)}
		}
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return nil, err
		}
		switch {
		case line.Schema > Schema: // it is decoded even if another key has changed its type
			return nil, refuse("is from a newer version of tacho: its schema is %d, and this one reads up to %d", line.Schema, Schema)
		case errors.Is(err, io.EOF) && len(lines) > 0:
			return lines, nil
		case errors.Is(err, io.EOF):
			return nil, &perf.FormatError{Path: name, Reason: "the file is damaged or empty: it holds no results of a --json run"}
		case err == nil:
			err = line.validate()
		}
		if err != nil {
			return nil, refuse("is damaged, or no result of a --json run: %v", err)
		}
		lines = append(lines, line)
	}
}
