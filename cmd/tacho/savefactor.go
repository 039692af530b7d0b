package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
)

func (f *factorFlags) addSaveFactor(command *cobra.Command) {
	command.Flags().StringVar(&f.saveFactor, "save-factor", "", "keep the factor in `FILE`, for tacho solve")
}

func (f *factorFlags) checkSaveFactor(files []string) error {
	switch {
	case f.saveFactor == "":
		return nil
	case len(files) > 1:
		return usageErrorf("--save-factor names one file, but there are %d matrices", len(files))
	case isStdout(f.saveFactor):
		return usageErrorf("--save-factor takes a file, since the results go to standard output")
	}
	for _, other := range []string{files[0], f.rhsFile, f.output} {
		if other != "" && isSameFile(f.saveFactor, other) {
			return usageErrorf("--save-factor would overwrite %s", other)
		}
	}
	return nil
}

func isSameFile(path, other string) bool {
	first, firstErr := os.Stat(path)
	second, secondErr := os.Stat(other)
	if firstErr != nil || secondErr != nil {
		return filepath.Clean(path) == filepath.Clean(other)
	}
	return first.Mode().IsRegular() && os.SameFile(first, second)
}

var errCannotSave = errors.New("--save-factor needs a factor that is whole in this process's memory")

// saveFactor does --save-factor, for a factor whose solution has passed its check.
func (j *job[T]) saveFactor(ctx context.Context) error {
	if j.flags.saveFactor == "" {
		return nil
	}
	f, ok := j.solved.(cholesky.Saver)
	if !ok {
		return errCannotSave
	}
	return cholesky.SaveFile(ctx, j.flags.saveFactor, f)
}

// Save saves the factor.
func (s *selfRefining[T]) Save(ctx context.Context, w io.Writer) error {
	if f, ok := s.factor.(cholesky.Saver); ok {
		return f.Save(ctx, w)
	}
	return errCannotSave
}
