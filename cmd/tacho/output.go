package main

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/safefile"
	"github.com/tacho-solver/tacho/matrixmarket"
)

func isStdout(path string) bool { return path == "-" || safefile.IsStdout(path) }

// resultsBeside returns where a command that writes to path prints its results: on standard error if path takes
// standard output.
func (a *app) resultsBeside(path string) io.Writer {
	if isStdout(path) {
		return a.stderr
	}
	return a.stdout
}

// checkOutputName refuses a name that promises a format that we do not write.
func checkOutputName(path string) error {
	name := strings.ToLower(path)
	for _, suffix := range []string{".gz", ".bz2", ".zst"} {
		name = strings.TrimSuffix(name, suffix)
	}
	others := []string{".rb", ".hb", ".rsa", ".rua", ".tar", ".tgz", ".xz", ".zip", ".mat", ".npy", ".npz"}
	if extension := filepath.Ext(name); slices.Contains(others, extension) {
		return usageErrorf("%s: tacho writes Matrix Market, not %s; name the file .mtx, .mtx.gz, .mtx.bz2 or .mtx.zst", path, extension)
	}
	return nil
}

// writeMatrix writes a Matrix Market file whole or not at all. The path - is standard output.
func writeMatrix[T crs.Scalar](ctx context.Context, a *app, path string, m *crs.Matrix[T], options ...matrixmarket.Option) error {
	options = append(options, matrixmarket.WithContext(ctx), matrixmarket.WithThreads(a.threads))
	if isStdout(path) {
		return matrixmarket.Write(a.stdout, m, options...)
	}
	return matrixmarket.WriteFile(path, m, options...)
}

// writeDense is writeMatrix for an array, such as a solution.
func writeDense[T crs.Scalar](ctx context.Context, a *app, path string, d crs.Dense[T], options ...matrixmarket.Option) error {
	options = append(options, matrixmarket.WithContext(ctx), matrixmarket.WithThreads(a.threads))
	if isStdout(path) {
		return matrixmarket.WriteDense(a.stdout, d, options...)
	}
	return matrixmarket.WriteDenseFile(path, d, options...)
}
