package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/perf"
	"github.com/tacho-solver/tacho/report"
)

// modelFile spares the tests a calibration.
const modelFile = "../api/release1/testdata/model.json"

func must[V any](v V, err error) V {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// shifted returns a grid's Laplacian less a multiple of the identity, and a right-hand side.
func shifted(shift float64) (*crs.Matrix[float64], crs.Dense[float64]) {
	a := must(gallery.Full("gallery:poisson2d:12"))
	for k, v := range a.Values() {
		if v > 0 {
			a.Values()[k] -= shift
		}
	}
	n, _ := a.Dims()
	b := crs.NewDense[float64](n, 1)
	for i := range b.Data {
		b.Data[i] = float64(i%7 - 2)
	}
	return a, b
}

func line(r *report.Result) (keys map[string]json.RawMessage) {
	var text bytes.Buffer
	check(r.WriteJSON(&text, must(perf.ReadFile(modelFile))))
	check(json.Unmarshal(text.Bytes(), &keys))
	return keys
}

func phaseNames(text json.RawMessage) (names []string) {
	var phases []struct {
		Name       string
		Efficiency float64
	}
	check(json.Unmarshal(text, &phases))
	for _, p := range phases {
		if p.Efficiency > 0 && p.Name != "read" {
			names = append(names, p.Name)
		}
	}
	return names
}

func TestTheLineIsTheCommands(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	command, matrix, rhs := filepath.Join(folder, "tacho.exe"), filepath.Join(folder, "a.mtx"), filepath.Join(folder, "b.mtx")
	must(exec.Command("go", "build", "-o", command, "../cmd/tacho").Output())
	for method, shift := range map[string]float64{`"cholesky"`: 0, `"ldl"`: 1.3} {
		a, b := shifted(shift)
		check(matrixmarket.WriteFile(matrix, a))
		check(matrixmarket.WriteDenseFile(rhs, b))
		var want map[string]json.RawMessage
		check(json.Unmarshal(must(exec.Command(command, "solve", matrix, "--rhs", rhs, "--json", "--model", modelFile).Output()), &want))

		f, x := must(tacho.Factorize(ctx, a, nil)), crs.NewDense[float64](b.Rows, 1)
		check(f.SolveMany(ctx, x, b))
		got := line(must(report.New(ctx, matrix, f, x, b)))
		if g, w := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(g, w) {
			t.Errorf("%s: the keys are %v, and the command's %v", method, g, w)
		}
		for _, key := range []string{"schema", "command", "matrix", "n", "nnz_a", "nnz_l", "flops", "method", "logdet", "backward_error", "warnings", "solution_sha256"} {
			if len(got[key]) == 0 || !bytes.Equal(got[key], want[key]) {
				t.Errorf("%s: %s is %s, and the command's %s", method, key, got[key], want[key])
			}
		}
		if g, w := phaseNames(got["phases"]), phaseNames(want["phases"]); len(g) == 0 || !slices.Equal(g, w) || string(got["method"]) != method {
			t.Errorf("%s: %s has the phases %v, and the command %v", method, got["method"], g, w)
		}
	}
}

func TestAWrongSolutionFails(t *testing.T) {
	a, b := shifted(0)
	got := line(must(report.New(t.Context(), "a", must(tacho.Factorize(t.Context(), a, nil)), crs.NewDense[float64](b.Rows, 1), b)))
	if string(got["exit_code"]) != "1" || !bytes.Contains(got["error"], []byte("backward error")) {
		t.Errorf("x = 0 gives the exit code %s and the error %s", got["exit_code"], got["error"])
	}
}

func TestThePageHoldsEachResultAsText(t *testing.T) {
	var results []*report.Result
	for _, name := range []string{"first.mtx", "<script>second"} {
		ctx := report.Trace(t.Context())
		a, b := shifted(0)
		f, x := must(tacho.Factorize(ctx, a, nil)), crs.NewDense[float64](b.Rows, 1)
		check(f.SolveMany(ctx, x, b))
		results = append(results, must(report.New(ctx, name, f, x, b)))
	}
	var page strings.Builder
	check(report.WriteHTML(&page, must(perf.ReadFile(modelFile)), results...))
	for text, wanted := range map[string]bool{"first.mtx": true, "&lt;script&gt;second": true, "<svg": true, "symbolic": true, "</html>": true, "<script": false, "NaN": false} {
		if strings.Contains(page.String(), text) != wanted {
			t.Errorf("%q is in the page: %t", text, !wanted)
		}
	}
	if err := report.WriteHTML(&page, nil, results...); !errors.Is(err, perf.ErrEmptyTable) {
		t.Errorf("no model gives %v", err)
	}
}

func TestAWrongSolutionFailsItsCheck(t *testing.T) {
	a, b := shifted(0)
	f := must(tacho.Factorize(t.Context(), a, nil))
	for _, first := range []float64{0, math.NaN()} {
		x := crs.NewDense[float64](b.Rows, 1)
		x.Data[0] = first
		if keys := line(must(report.New(t.Context(), "a", f, x, b))); string(keys["exit_code"]) != "1" || keys["error"] == nil {
			t.Errorf("with %v the error is %s, and the exit code %s", first, keys["error"], keys["exit_code"])
		}
	}
}
