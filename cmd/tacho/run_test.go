package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// An outcome is what one run of the program, inside the test's process, gave.
type outcome struct {
	t              *testing.T
	args           []string
	code           int
	stdout, stderr string
}

func invoke(t *testing.T, args ...string) outcome {
	t.Helper()
	return invokeWithStdin(t, "", args...)
}

func invokeWithStdin(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{t, args, code, stdout.String(), stderr.String()}
}

// succeeds requires exit 0, and each phrase on standard output.
func (o outcome) succeeds(phrases ...string) outcome {
	o.t.Helper()
	return o.expect(exitOK, o.stdout, phrases)
}

// fails requires the exit code, and each phrase on standard error.
func (o outcome) fails(code int, phrases ...string) outcome {
	o.t.Helper()
	return o.expect(code, o.stderr, phrases)
}

func (o outcome) expect(code int, text string, phrases []string) outcome {
	o.t.Helper()
	if o.code != code {
		o.t.Fatalf("tacho %q exits %d, want %d\n%s%s", o.args, o.code, code, o.stdout, o.stderr)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			o.t.Errorf("tacho %q does not print %q:\n%s", o.args, phrase, text)
		}
	}
	return o
}

// jsonLines decodes each line of standard output.
func jsonLines[R any](o outcome) []R {
	o.t.Helper()
	var results []R
	for line := range strings.Lines(o.stdout) {
		var result R
		if err := json.Unmarshal([]byte(line), &result); err != nil {
			o.t.Fatalf("tacho %q prints %q: %v", o.args, line, err)
		}
		results = append(results, result)
	}
	return results
}

// tempFile writes a file in a folder of its own, and returns its path.
func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// market returns the text of a Matrix Market file. Its lines may be separated by "|".
func market(banner, lines string) string {
	return "%%MatrixMarket matrix " + banner + "\n" + strings.ReplaceAll(lines, "|", "\n") + "\n"
}
