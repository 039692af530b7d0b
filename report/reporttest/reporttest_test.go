package reporttest

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/ordering"
)

func TestMain(m *testing.M) {
	if err := perftest.WithCache(func() { m.Run() }); err != nil {
		log.Fatal(err)
	}
}

// A recorder keeps the failures of a test.
type recorder struct {
	testing.TB
	failures string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures += fmt.Sprintf(format, args...) + "\n"
}
func (r *recorder) Fatal(args ...any) { r.Fatalf("%s", fmt.Sprint(args...)) }
func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

func TestAMatrixIsHeldToItsBaseline(t *testing.T) {
	a, _ := gallery.Full("poisson2d:12")
	b, path := crs.NewDense[float64](144, 1), filepath.Join(t.TempDir(), "testdata", "grid.json")
	b.Data[0] = 1
	expect := func(o *tacho.Options, phrases ...string) {
		t.Helper()
		r := &recorder{TB: t}
		var test sync.WaitGroup
		test.Go(func() { Hold(r, path, a, b, o) })
		if test.Wait(); len(phrases) == 0 && r.failures != "" {
			t.Errorf("it fails with %s", r.failures)
		}
		for _, phrase := range phrases {
			if !strings.Contains(r.failures, phrase) {
				t.Errorf("%q is not in %q", phrase, r.failures)
			}
		}
	}
	expect(nil, update)
	t.Setenv(update, "1")
	expect(nil)
	t.Setenv(update, "")
	text, _ := os.ReadFile(path)
	if err := os.WriteFile(path, []byte(strings.Replace(string(text), `"cpu":"`, `"cpu":"another `, 1)), 0o644); err != nil { // no test is timed
		t.Fatal(err)
	}
	expect(nil)
	expect(&tacho.Options{Ordering: []ordering.Option{ordering.WithMethod(ordering.Natural)}}, "more fill", "more work: factor flops")
	a.Values()[0]++
	expect(nil, "another answer")
}
