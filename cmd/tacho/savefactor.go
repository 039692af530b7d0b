package main

import (
	"context"
	"errors"
	"io"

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
	return nil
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
