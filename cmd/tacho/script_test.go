package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tacho-solver/tacho/internal/perftest"
)

// withModel runs the tests with a model of the machine in the cache, so that none measures it.
type withModel struct{ *testing.M }

func (m withModel) Run() (code int) {
	if err := perftest.WithCache(func() { code = m.M.Run() }); err != nil {
		log.Fatal(err)
	}
	return code
}

func TestMain(m *testing.M) { testscript.Main(withModel{m}, map[string]func(){"tacho": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			for _, name := range perftest.CacheVariables {
				env.Setenv(name, os.Getenv(name))
			}
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	})
}

// exits CODE PROGRAM ARGUMENT... is exec for a run that must fail with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
