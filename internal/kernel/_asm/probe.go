package main

import (
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"strings"

	"github.com/mmcloughlin/avo/build"
)

// A probe is a kernel of package probe: its field in probe.Set, its argument struct, and the size of its reals.
type probe struct {
	field, args string
	realBytes   int
	write       func(*writer)
}

var probes = []probe{
	{"read", "streamArgs", 8, writeRead},
	{"write", "streamArgs", 8, writeWrite},
	{"copy", "streamArgs", 8, writeStreamCopy},
	{"add", "streamArgs", 8, writeAdd},
	{"dot", "streamArgs", 8, writeDot},
	{"axpy", "streamArgs", 8, writeAxpy},
	{"axpyDot", "streamArgs", 8, writeAxpyDot},
	{"scale", "streamArgs", 8, writeScale},
	{"peakSingle", "streamArgs", 4, writePeak},
	{"peakDouble", "streamArgs", 8, writePeak},
	{"hexGrad", "hexGradArgs", 8, writeHexGrad},
	{"hGrad", "hGradArgs", 8, writeHGrad},
}

// writeProbes generates the kernels of package probe, which measure the machine, into its folder.
func writeProbes(dir string) {
	avo = build.NewContext()
	fields := structFields(filepath.Join(dir, "args.go"))
	save := func(name string, text []byte) { check(os.WriteFile(filepath.Join(dir, name), text, 0o644)) }
	list := func(sets ...string) string {
		return header + "package probe\n\nvar vectorSets = []*Set{" + strings.Join(sets, ", ") + "}\n\n"
	}
	save("probe_amd64.go", formatted(list("avx2", "avx512")+probeSet("avx2", &x86{}, fields)+probeSet("avx512", &x86{wide: true}, fields)))
	save("probe_amd64.s", avoText())
	arm := &neon{}
	save("probe_arm64.go", formatted(list("neon")+probeSet("neon", arm, fields)))
	save("probe_arm64.s", []byte(header+"#include \"textflag.h\"\n"+arm.text.String()))
}

func formatted(code string) []byte {
	text, err := format.Source([]byte(code))
	check(err)
	return text
}

// probeSet emits all probes for a machine, and returns the Go code that declares and collects them.
func probeSet(name string, m machine, fields map[string][]string) string {
	var declarations, set strings.Builder
	for _, p := range probes {
		function := p.field + strings.ToUpper(name)
		m.begin(function, p.realBytes)
		p.write(&writer{machine: m, element: element{realBytes: p.realBytes, parts: 1}, fields: fields[p.args]})
		fmt.Fprintf(&declarations, "//go:noescape\nfunc %s(args *%s)\n\n", function, p.args)
		fmt.Fprintf(&set, "%s: %s,\n", p.field, function)
	}
	return fmt.Sprintf("var %s = &Set{\nName: %q, Lanes: %d,\n%s}\n\n%s", name, name, m.vectorBytes()/8, &set, &declarations)
}
