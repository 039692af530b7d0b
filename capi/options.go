package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/ordering"
)

// A setter changes one option, or nothing if it fails.
type setter[V any] func(o *tacho.Options, value V) error

var textOptions = map[string]setter[string]{
	"method": choice(map[string]factor.Method{"auto": "", "cholesky": tacho.Cholesky, "ldl": tacho.LDL, "lu": tacho.LU, "lsq": tacho.LeastSquares},
		func(o *tacho.Options, m factor.Method) { o.Method = m }),
	"triangle":       choice(map[string]crs.Triangle{"lower": crs.Lower, "upper": crs.Upper}, func(o *tacho.Options, t crs.Triangle) { o.Triangle = t }),
	"ordering":       parsed(ordering.ParseMethod, func(o *tacho.Options, m ordering.Method) { order(o, ordering.WithMethod(m)) }),
	"factorizations": parsed(parseCount, func(o *tacho.Options, n int) { order(o, ordering.WithFactorizations(n)) }),
	"seed":           parsed(parseCount, func(o *tacho.Options, n int) { order(o, ordering.WithSeed(uint64(n))) }),
	"threshold":      parsed(parseReal, func(o *tacho.Options, v float64) { o.Pivoting.Threshold = v }),
	"regularization": parsed(parseReal, func(o *tacho.Options, v float64) { o.Pivoting.Regularization = v }),
	"shift":          parsed(parseReal, func(o *tacho.Options, v float64) { o.Pivoting.Shift = v }),
	"floor":          parsed(parseReal, func(o *tacho.Options, v float64) { o.Pivoting.Floor = v }),
	"damping":        parsed(parseReal, func(o *tacho.Options, v float64) { fit(o).Damping = v }),
	"semidefinite":   choice(truths, func(o *tacho.Options, on bool) { o.Semidefinite = on }),
	"mixed":          choice(truths, func(o *tacho.Options, on bool) { o.Mixed = on }),
	"threads":        parsed(parseCount, func(o *tacho.Options, n int) { o.Threads = n }),
	"max_memory":     parsed(parseCount, func(o *tacho.Options, n int) { o.MaxMemory = int64(n) }),
	"scratch":        func(o *tacho.Options, dir string) error { o.ScratchDir = dir; return nil },
	"refinement": parsed(parseCount, func(o *tacho.Options, steps int) {
		if o.Refinement = steps; steps == 0 {
			o.Refinement = tacho.NoRefinement
		}
	}),
}

var integerOptions = map[string]setter[[]int]{
	"permutation": func(o *tacho.Options, v []int) error { order(o, ordering.WithPermutation(v)); return nil },
	"classes":     func(o *tacho.Options, v []int) error { order(o, ordering.WithClasses(v)); return nil },
	"changing":    func(o *tacho.Options, v []int) error { o.Changing = v; return nil },
	"signs":       func(o *tacho.Options, v []int) error { o.Pivoting.Signs = v; return nil },
}

var realOptions = map[string]setter[[]float64]{
	"weights": func(o *tacho.Options, v []float64) error { fit(o).Weights = v; return nil },
}

var truths = map[string]bool{"true": true, "false": false, "1": true, "0": false}

// hostNames are those of tacho.h for the fields of [tacho.Options] whose names differ by more than their case.
var hostNames = map[string]string{
	"ScratchDir": "scratch",
	"MaxMemory":  "max_memory",
	"Fit":        "weights or damping",
	"Pivoting":   "threshold, signs, regularization, shift or floor",
}

func hostName(field string) string { return cmp.Or(hostNames[field], strings.ToLower(field)) }

// inHostTerms returns the message of an error, with an option named as the host sets it. It changes the error's field for
// that name, in a copy, and never the text, which may quote the user's.
func inHostTerms(err error) string {
	if e, ok := errors.AsType[*tacho.OptionError](err); ok {
		renamed := *e
		renamed.Field = hostName(e.Field)
		return renamed.Error()
	}
	if e, ok := errors.AsType[*scratch.Refusal](err); ok {
		renamed := *e
		renamed.Setting = "the option " + hostName("ScratchDir")
		return renamed.Error()
	}
	return err.Error()
}

func set[V any](o *tacho.Options, setters map[string]setter[V], name string, value V) error {
	apply, ok := setters[name]
	if !ok {
		return fmt.Errorf("there is no option %q of this kind; those of one value are %s; the lists are %s and %s",
			name, names(textOptions), names(integerOptions), names(realOptions))
	}
	if err := apply(o, value); err != nil {
		return fmt.Errorf("the option %s: %w", name, err)
	}
	return nil
}

func names[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }

func parsed[V any](parse func(string) (V, error), apply func(*tacho.Options, V)) setter[string] {
	return func(o *tacho.Options, text string) error {
		value, err := parse(strings.TrimSpace(text))
		if err == nil {
			apply(o, value)
		}
		return err
	}
}

func choice[V any](values map[string]V, apply func(*tacho.Options, V)) setter[string] {
	return parsed(func(text string) (V, error) {
		value, ok := values[strings.ToLower(text)]
		if !ok {
			return value, fmt.Errorf("%q is unknown; expected one of %s", text, names(values))
		}
		return value, nil
	}, apply)
}

func parseReal(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, errors.New("expected a number, but found " + strconv.Quote(text))
	}
	return v, nil
}

// parseCount also takes a whole number that is written as a real one, such as 8e9.
func parseCount(text string) (int, error) {
	if n, err := strconv.Atoi(text); err == nil && n >= 0 {
		return n, nil
	}
	if v, err := parseReal(text); err == nil && v >= 0 && v <= maxBytes && v == float64(int(v)) {
		return int(v), nil
	}
	return 0, errors.New("expected a whole number, 0 or more, but found " + strconv.Quote(text))
}

func order(o *tacho.Options, option ordering.Option) { o.Ordering = append(o.Ordering, option) }

func fit(o *tacho.Options) *tacho.Fit {
	if o.Fit == nil {
		o.Fit = new(tacho.Fit)
	}
	return o.Fit
}

// optionsOf returns a copy of a handle's options, which later changes to it do not reach. NULL gives the defaults.
func optionsOf(id uintptr) (*tacho.Options, error) {
	if id == 0 {
		return new(tacho.Options), nil
	}
	o, err := lookup[*tacho.Options](id)
	if err != nil {
		return nil, err
	}
	own := *o
	if o.Fit != nil {
		own.Fit = new(*o.Fit)
	}
	return &own, nil
}
