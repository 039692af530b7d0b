package job

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/sys/safefile"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// An Output writes Matrix Market and NumPy files, whole or not at all. The path - is standard output.
type Output struct {
	Stdout  io.Writer
	Threads int
}

// IsStdout reports whether a path names standard output.
func IsStdout(path string) bool { return path == "-" || safefile.IsStdout(path) }

// formatExtension returns the extension of a name, before that of any compression.
func formatExtension(path string) string {
	name := strings.ToLower(path)
	for _, suffix := range []string{".gz", ".bz2", ".zst"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return filepath.Ext(name)
}

// CheckOutputName refuses a name that promises a format in which we do not write a dense, or a sparse, matrix.
func CheckOutputName(path string, dense bool) error {
	extension := formatExtension(path)
	if dense && extension == ".npy" {
		return nil
	}
	others := []string{".rb", ".hb", ".rsa", ".rua", ".tar", ".tgz", ".xz", ".zip", ".mat", ".npy", ".npz"}
	if slices.Contains(others, extension) {
		return input.Usagef("%s: tacho writes Matrix Market, not %s; name the file .mtx, .mtx.gz, .mtx.bz2 or .mtx.zst, or .npy for vectors", path, extension)
	}
	return nil
}

// WriteMatrix writes a sparse matrix.
func WriteMatrix[T crs.Scalar](ctx context.Context, o Output, path string, m *crs.Matrix[T], options ...matrixmarket.Option) error {
	options = append(options, matrixmarket.WithContext(ctx), matrixmarket.WithThreads(o.Threads))
	if IsStdout(path) {
		return matrixmarket.Write(o.Stdout, m, options...)
	}
	return matrixmarket.WriteFile(path, m, options...)
}

// writeDense writes an array, unless the path is "".
func writeDense[T crs.Scalar](ctx context.Context, o Output, path string, d crs.Dense[T], options ...matrixmarket.Option) error {
	if formatExtension(path) == ".npy" {
		options = append(options, matrixmarket.WithFormat(matrixmarket.NumPy))
	}
	switch options = append(options, matrixmarket.WithContext(ctx), matrixmarket.WithThreads(o.Threads)); {
	case path == "":
		return nil
	case IsStdout(path):
		return matrixmarket.WriteDense(o.Stdout, d, options...)
	}
	return matrixmarket.WriteDenseFile(path, d, options...)
}
