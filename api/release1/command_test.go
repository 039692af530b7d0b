package release1

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// scratch holds the command and its cache while the tests run.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "tacho-release1"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// binary builds today's command. It runs inside a test, and lists the module's folders there, because go test keeps a
// cached result until something changes that the tests themselves have looked at.
var binary = sync.OnceValues(func() (string, error) {
	err := filepath.WalkDir("../..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return "", err
	}
	path := filepath.Join(scratch, "tacho.exe")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "../../cmd/tacho").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
})

type outcome struct {
	exit           int
	stdout, stderr string
}

// tacho runs the command in dir, on the Go kernels, as on a machine with two cores.
func tacho(t *testing.T, dir string, args ...string) outcome {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), path, args...)
	command.Dir, command.Stdout, command.Stderr = dir, &stdout, &stderr
	command.Env = append(os.Environ(), "TACHO_KERNEL=go", "GOMAXPROCS=2", "XDG_CACHE_HOME="+scratch, "HOME="+scratch, "LocalAppData="+scratch)
	if err := command.Run(); err != nil && !is[*exec.ExitError](err) {
		t.Fatal(err)
	}
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// workDir returns a copy of testdata, in which a command may write.
func workDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata")))
	return dir
}

func lines(t *testing.T, name string) []string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
