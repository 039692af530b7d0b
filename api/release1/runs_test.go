package release1

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A run is a line of runs.jsonl: what the release printed for Args, with --json and the pinned model.
type run struct {
	Args string
	Exit int
	Slow bool
	// Keys lists the path and the type of each key of any line. The rest is of the first line, and holds
	// for any ordering and any choice of pivots.
	Keys   string
	Values map[string]any
	LogDet *float64
}

func runs(t *testing.T) (all []run) {
	for _, line := range lines(t, "runs.jsonl") {
		var r run
		check(t, json.Unmarshal([]byte(line), &r))
		all = append(all, r)
	}
	return all
}

// logDetTolerance is relative, and leaves room for another machine's rounding in the run's precision.
func (r run) logDetTolerance() float64 {
	if strings.Contains(r.Args, "single") || strings.Contains(r.Args, "mixed") {
		return 1e-4
	}
	return 1e-11
}

// replay runs a command as the release ran it, in a folder of its own.
func replay(t *testing.T, args string) outcome {
	o := tacho(t, workDir(t), strings.Fields(args+" --json --model model.json")...)
	if strings.Contains(args, "--mpi") && o.exit == 1 && strings.Contains(o.stderr, "libmpi") {
		t.Skip(o.stderr)
	}
	return o
}

func TestCommandsKeepTheirExitCodesKeysAndAnswers(t *testing.T) {
	for _, r := range runs(t) {
		t.Run(r.Args, func(t *testing.T) {
			if r.Slow && testing.Short() {
				t.Skip("takes seconds")
			}
			t.Parallel()
			o := replay(t, r.Args)
			if o.exit != r.Exit {
				t.Fatalf("exits %d, want %d\n%s", o.exit, r.Exit, o.stderr)
			}
			results, keys := decode(t, o.stdout)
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

func (r run) compare(t *testing.T, got object) {
	for key, want := range r.Values {
		if got[key] != want {
			t.Errorf("%s is %v, want %v", key, got[key], want)
		}
	}
	if logDet, _ := got["logdet"].(float64); r.LogDet != nil && !near(logDet, *r.LogDet, r.logDetTolerance()) {
		t.Errorf("logdet is %v, want %v", logDet, *r.LogDet)
	}
}

func TestTodaysResultsCompareWithTheReleases(t *testing.T) {
	dir, today := workDir(t), ""
	for _, args := range []string{"chol definite.mtx hermitian.mtx --cond --repeat 1", "ldl saddle.mtx"} {
		today += tacho(t, dir, strings.Fields(args+" --json --model model.json")...).stdout
	}
	check(t, os.WriteFile(filepath.Join(dir, "today.json"), []byte(today), 0o644))
	o := tacho(t, dir, "compare", "results.json", "today.json", "--threshold=1e9", "--memory-threshold=1e9")
	if o.exit != 0 {
		t.Errorf("compare exits %d\n%s%s", o.exit, o.stdout, o.stderr)
	}
}

// An object maps each path of a JSON line, such as phases[factor].seconds, to its value.
type object map[string]any

// decode returns the lines of JSON in text, and the set of their paths, each with its type.
func decode(t *testing.T, text string) (results []object, keys map[string]bool) {
	keys = map[string]bool{}
	for line := range strings.Lines(text) {
		var value any
		check(t, json.Unmarshal([]byte(line), &value))
		result := object{}
		result.add("", value, keys)
		results = append(results, result)
	}
	return results, keys
}

func (o object) add(path string, value any, keys map[string]bool) {
	o[path] = value
	switch value := value.(type) {
	case map[string]any:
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

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}
