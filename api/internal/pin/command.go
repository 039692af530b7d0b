// Package pin holds today's command to what a release left in the testdata of its folder under api, whose tests call it.
package pin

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

// Main is the folder's TestMain.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "tacho-release"); err != nil {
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

// An Outcome is that of one command.
type Outcome struct {
	Exit           int
	Stdout, Stderr string
}

// Tacho runs the command in dir, on the Go kernels, as on a machine with two cores.
func Tacho(t *testing.T, dir string, args ...string) Outcome {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), path, args...)
	command.Dir, command.Stdout, command.Stderr = dir, &stdout, &stderr
	command.Env = append(os.Environ(), "TACHO_KERNEL=go", "GOMAXPROCS=2", "XDG_CACHE_HOME="+scratch, "HOME="+scratch, "LocalAppData="+scratch)
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return Outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// WorkDir returns a copy of testdata, in which a command may write.
func WorkDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	Check(t, os.CopyFS(dir, os.DirFS("testdata")))
	return dir
}

// Lines returns those of a file in testdata.
func Lines(t *testing.T, name string) []string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	Check(t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

// Check ends the test for an error.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
