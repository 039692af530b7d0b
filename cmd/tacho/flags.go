package main

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/job"
)

// The flags that several commands share.

const (
	orderFlags = "ordering perm treecut min-block-size prunecut seed factorizations triangle runs"
	solveFlags = orderFlags + " rhs nrhs output repeat refine max-memory compare-serial"
)

// addJobFlags gives a command the named flags, which set s.
func (a *app) addJobFlags(command *cobra.Command, s *job.Settings, names string) {
	var all pflag.FlagSet
	all.StringVar(&s.Ordering, "ordering", "auto", "the method, of `auto|nd|amd|rcm|natural`: nd is nested dissection, amd minimum degree, and auto weighs the two")
	all.StringVar(&s.PermFile, "perm", "", "eliminate in the order in `FILE`: entry k is the row eliminated k-th, from 1")
	all.IntVar(&s.TreeCut, "treecut", 0, "dissect to max(1, floor(log2 n) - `N`) levels (default: chosen for the matrix)")
	all.IntVar(&s.MinBlockSize, "min-block-size", 0, "make no leaf block under `N` rows")
	all.IntVar(&s.PruneCut, "prunecut", 0, "merge the lowest `N` levels of the block tree into their ancestors")
	all.Uint64Var(&s.Seed, "seed", 0, "seed the ordering's random choices with `N`")
	all.IntVar(&s.Factorizations, "factorizations", 1, "make the ordering worth `N` factorizations")
	all.Var((*triangleFlag)(&s.Triangle), "triangle", triangleUsage)
	all.StringVar(&s.RHSFile, "rhs", "", "read the right-hand sides from `FILE`")
	all.IntVar(&s.NRHS, "nrhs", 1, "make `K` right-hand sides from a fixed, known solution")
	all.StringVarP(&s.Output, "output", "o", "", "write the solution to `FILE`, as a Matrix Market array")
	all.IntVar(&s.Repeat, "repeat", 0, "also refactor and solve `R` more times, and report the best of each")
	all.IntVar(&s.Runs, "runs", 1, "do all that follows the read `N` times, for the samples that tacho compare judges")
	all.IntVar(&s.Refine, "refine", 20, "refine by at most `N` steps, as long as the error calls for it; 0 turns it off")
	all.Var((*byteSize)(&s.MaxMemory), "max-memory", "refuse a job that needs more, such as 8GB or 512MiB (default: the memory available)")
	all.StringVar(&s.Scratch, "scratch", "", "keep in `DIR` a factor that does not fit under --max-memory, which then holds for the whole process")
	all.BoolVar(&s.CompareSerial, "compare-serial", false, "also factor and solve on one thread, and print the speed-up")
	all.Var(newChoice(&s.Precision, job.Double, job.Single, job.Mixed), "precision", "mixed factors in single precision and refines to double")
	all.Float64Var(&s.Threshold, "pivot-threshold", 0.01, "keep the factor's entries under 1/`U`; up to 0.5, which is the most stable")
	all.BoolVar(&s.Transpose, "transpose", false, "solve with the transpose")
	all.BoolVar(&s.Adjoint, "adjoint", false, "solve with the conjugate transpose")
	all.BoolVar(&s.Semidefinite, "semidefinite", false, "accept a singular matrix: report its rank, and find the shortest solution of a consistent system")
	all.StringVar(&s.NullSpaceFile, "null-space", "", "write an orthonormal basis of the null space to `FILE`; implies --semidefinite")
	all.BoolVar(&s.Cond, "cond", false, "estimate the condition number, in the 1-norm")
	all.StringVar(&s.SaveFactor, "save-factor", "", "keep the factor in `FILE`, for tacho solve")
	all.StringVar(&s.UpdateFile, "update", "", "change the factor to that of A + W W', with W from `FILE`, and solve with that")
	all.StringVar(&s.DowndateFile, "downdate", "", "change the factor to that of A - W W', with W from `FILE`, after any --update")
	all.IntVar(&s.UpdateRank, "update-rank", 1, "take `K` columns of W at a time")
	all.IntVar(&s.Level, "fill-level", 0, "keep fill up to level `K`: 0 is the pattern of A, -1 the complete factor")
	all.BoolVar(&s.NoShift, "no-shift", false, "fail on a breakdown, and do not retry with a larger diagonal")
	all.BoolVar(&a.mpi, "mpi", false, "under mpiexec: spread the work over the ranks; --threads is then for each rank")
	a.addDevice(&all)
	for name := range strings.FieldsSeq(names) {
		command.Flags().AddFlag(all.Lookup(name))
	}
	if command.Flags().Lookup("pivot-threshold") == nil {
		s.Threshold = 0
	}
	if command.MarkFlagsMutuallyExclusive("ordering", "perm"); command.Flags().Lookup("nrhs") != nil {
		command.MarkFlagsMutuallyExclusive("rhs", "nrhs")
	} else {
		s.Refine = 0
	}
}

func setDefault(command *cobra.Command, name, value string) {
	flag := command.Flags().Lookup(name)
	flag.DefValue, _ = value, flag.Value.Set(value) // a default is valid
}

func (a *app) addDevice(flags *pflag.FlagSet) {
	flags.Var(newChoice(&a.device, "cpu", "cuda"), "device", "compute on the CPU or on an NVIDIA GPU")
}

func (a *app) onGPU() bool { return a.device == "cuda" }

// A choice is one of some words, in any case. The first is the default.
type choice[S ~string] struct {
	value *S
	words []string
}

func newChoice[S ~string](value *S, words ...S) *choice[S] {
	c := &choice[S]{value: value}
	for _, word := range words {
		c.words = append(c.words, string(word))
	}
	*value = words[0]
	return c
}

func (c *choice[S]) Type() string   { return strings.Join(c.words, "|") }
func (c *choice[S]) String() string { return string(*c.value) }

func (c *choice[S]) Set(text string) error {
	if *c.value = S(strings.ToLower(text)); !slices.Contains(c.words, c.String()) {
		return errors.New("expected " + english.WordSeries(c.words, "or"))
	}
	return nil
}

const triangleUsage = "use this triangle and ignore the other"

// A triangleFlag is zero unless it is given.
type triangleFlag crs.Triangle

func (f *triangleFlag) Type() string { return "lower|upper" }

func (f *triangleFlag) String() string {
	if *f == 0 {
		return ""
	}
	return crs.Triangle(*f).String()
}

func (f *triangleFlag) Set(text string) error {
	for _, t := range []crs.Triangle{crs.Lower, crs.Upper} {
		if strings.EqualFold(text, t.String()) {
			*f = triangleFlag(t)
			return nil
		}
	}
	return errors.New("expected lower or upper")
}

// A byteSize is zero unless it is given.
type byteSize int64

func (s *byteSize) Type() string { return "SIZE" }

func (s *byteSize) String() string {
	if *s == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*s))
}

var thousands = regexp.MustCompile(`^\s*[1-9]\d{0,2}(,\d{3})+(\.\d*)?[^\d,]*$`)

func (s *byteSize) Set(text string) error {
	if strings.Contains(text, ",") && !thousands.MatchString(text) {
		return errors.New("a comma only separates thousands; write a fraction with a point, as in 1.5GB")
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes == 0 {
		return errors.New("expected a positive size, such as 8GB or 512MiB")
	}
	*s = byteSize(min(bytes, math.MaxInt64))
	return nil
}

// A decimal is an integer flag whose leading zeros do not make it octal.
type decimal struct{ pflag.Value }

var leadingZeros = regexp.MustCompile(`^([+-]?)0+(\d)`)

func (d decimal) Set(text string) error {
	return d.Value.Set(leadingZeros.ReplaceAllString(text, "$1$2"))
}

func readDecimals(command *cobra.Command) {
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if strings.Contains(flag.Value.Type(), "int") {
			flag.Value = decimal{flag.Value}
		}
	})
}
