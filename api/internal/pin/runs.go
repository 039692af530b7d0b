package pin

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A Run is a line of runs.jsonl: what the release printed for Args, with --json and the pinned model.
type Run struct {
	Args string
	Exit int
	Slow bool
	// Keys lists the path and the type of each key of any line. The rest is of the first line, and holds
	// for any ordering and any choice of pivots.
	Keys   string
	Values map[string]any
	LogDet *float64
}

// Runs reads runs.jsonl.
func Runs(t *testing.T) (all []Run) {
	for _, line := range Lines(t, "runs.jsonl") {
		var r Run
		Check(t, json.Unmarshal([]byte(line), &r))
		all = append(all, r)
	}
	return all
}

// LogDetTolerance is relative, and leaves room for another machine's rounding in the run's precision.
func (r Run) LogDetTolerance() float64 {
	if strings.Contains(r.Args, "single") || strings.Contains(r.Args, "mixed") {
		return 1e-4
	}
	return 1e-11
}

// Replay runs a command as the release ran it, in a folder of its own.
func Replay(t *testing.T, args string) Outcome {
	o := Tacho(t, WorkDir(t), strings.Fields(args+" --json --model model.json")...)
	if strings.Contains(args, "--mpi") && o.Exit == 1 && strings.Contains(o.Stderr, "libmpi") {
		t.Skip(o.Stderr)
	}
	return o
}

// CheckRuns requires the exit code, the keys and the answers of each run.
func CheckRuns(t *testing.T) {
	for _, r := range Runs(t) {
		t.Run(r.Args, func(t *testing.T) {
			if r.Slow && testing.Short() {
				t.Skip("takes seconds")
			}
			t.Parallel()
			o := Replay(t, r.Args)
			if o.Exit != r.Exit {
				t.Fatalf("exits %d, want %d\n%s", o.Exit, r.Exit, o.Stderr)
			}
			results, keys := Decode(t, o.Stdout)
			for key := range strings.FieldsSeq(r.Keys) {
				if !keys[key] {
					t.Errorf("the key %s is gone", key)
				}
			}
			if len(results) > 0 {
				r.compare(t, results[0])
			}
		})
	}
}

func (r Run) compare(t *testing.T, got Object) {
	for key, want := range r.Values {
		if got[key] != want {
			t.Errorf("%s is %v, want %v", key, got[key], want)
		}
	}
	if logDet, _ := got["logdet"].(float64); r.LogDet != nil && !Near(logDet, *r.LogDet, r.LogDetTolerance()) {
		t.Errorf("logdet is %v, want %v", logDet, *r.LogDet)
	}
}

// CheckResults has the commands that wrote results.json run again, and requires that compare finds no regression but in
// time, work or memory.
func CheckResults(t *testing.T, commands ...string) {
	dir, today := WorkDir(t), ""
	for _, args := range commands {
		today += Tacho(t, dir, strings.Fields(args+" --json --model model.json")...).Stdout
	}
	Check(t, os.WriteFile(filepath.Join(dir, "today.json"), []byte(today), 0o644))
	o := Tacho(t, dir, "compare", "results.json", "today.json", "--threshold=1e9", "--memory-threshold=1e9", "--work-threshold=1e9", "--phases=none")
	if o.Exit != 0 {
		t.Errorf("compare exits %d\n%s%s", o.Exit, o.Stdout, o.Stderr)
	}
}

// An Object maps each path of a JSON line, such as phases[factor].seconds, to its value.
type Object map[string]any

// Decode returns the lines of JSON in text, and the set of their paths, each with its type.
func Decode(t *testing.T, text string) (results []Object, keys map[string]bool) {
	keys = map[string]bool{}
	for line := range strings.Lines(text) {
		var value any
		Check(t, json.Unmarshal([]byte(line), &value))
		result := Object{}
		result.add("", value, keys)
		results = append(results, result)
	}
	return results, keys
}

func (o Object) add(path string, value any, keys map[string]bool) {
	o[path] = value
	switch value := value.(type) {
	case map[string]any:
		keys[path+":object"] = true
		for key, member := range value {
			o.add(strings.TrimPrefix(path+"."+key, "."), member, keys)
		}
	case []any:
		keys[path+":list"] = true
		for _, element := range value {
			name := ""
			if phase, ok := element.(map[string]any); ok && path == "phases" {
				name = fmt.Sprint(phase["name"])
			}
			o.add(path+"["+name+"]", element, keys)
		}
	case float64:
		keys[path+":number"] = true
	case string, bool:
		keys[fmt.Sprintf("%s:%T", path, value)] = true
	}
}

// Near is relative, from 1 up.
func Near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}
