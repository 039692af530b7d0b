package report

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"unicode"
)

// WriteBenchmarkHeader writes the configuration lines of Go's benchmark format.
func WriteBenchmarkHeader(w io.Writer, cpu, kernel string) {
	fmt.Fprintf(w, "goos: %s\ngoarch: %s\ncpu: %s\nkernel: %s\n", runtime.GOOS, runtime.GOARCH, cpu, kernel)
}

// WriteBenchmarks writes a line of Go's benchmark format for each repeat of each phase, which gives benchstat its samples.
func (r *Result) WriteBenchmarks(w io.Writer) {
	for _, p := range r.Phases {
		for _, seconds := range p.Samples {
			sample := p.Timing
			sample.Seconds = max(seconds, 1e-9)
			sample.WriteBenchmark(w, r.Threads, r.Command, "matrix="+r.Matrix, "phase="+p.Name)
		}
	}
}

// WriteBenchmark writes t as a line of Go's benchmark format. The name's first part starts with an ASCII letter.
func (t *Timing) WriteBenchmark(w io.Writer, threads int, name ...string) {
	parts := make([]string, len(name))
	for i, part := range name {
		parts[i] = strings.Map(func(r rune) rune {
			if r == '/' || unicode.IsSpace(r) || !unicode.IsGraphic(r) {
				return '_'
			}
			return r
		}, part)
	}
	full := strings.Join(parts, "/")
	fmt.Fprintf(w, "Benchmark%s%s-%d\t1\t%.1f ns/op", strings.ToUpper(full[:1]), full[1:], threads, 1e9*t.Seconds)
	if t.Bytes > 0 {
		fmt.Fprintf(w, "\t%.2f MB/s", float64(t.Bytes)/t.Seconds/1e6)
	}
	if t.Flops > 0 {
		fmt.Fprintf(w, "\t%.4g GFLOP/s", float64(t.Flops)/t.Seconds/1e9)
	}
	if t.Bound != "" {
		fmt.Fprintf(w, "\t%.4g efficiency", t.ModelSeconds/t.Seconds)
	}
	fmt.Fprintln(w)
}
