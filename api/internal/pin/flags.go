package pin

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A flag is a line of flags.tsv, where "-" stands for no shorthand, or for a default that the help does not print.
type flag struct{ name, shorthand, kind, preset string }

// samples are values of each kind. Any other kind is a list of choices.
var samples = map[string][]string{
	"bool":   {"true", "false"},
	"int":    {"3", "-1"},
	"uint":   {"3", "18446744073709551615"},
	"float":  {"0.25", "1e-8"},
	"size":   {"100", "8GB", "512MiB"},
	"string": {"1-6,250"},
}

var (
	helpLine    = regexp.MustCompile(`(?m)^  (?:-(\w), |    )--(\S+)( \S+)?  +(.*)$`)
	helpDefault = regexp.MustCompile(`\(default "?([^"()]*)"?\)$`)
)

// CheckFlags requires each flag of flags.tsv, with its shorthand, its default and its kind of values.
func CheckFlags(t *testing.T) {
	commands := map[string][]flag{}
	for _, line := range Lines(t, "flags.tsv") {
		f := strings.Split(line, "\t")
		commands[f[0]] = append(commands[f[0]], flag{f[1], f[2], f[3], f[4]})
	}
	for command, flags := range commands {
		t.Run(command, func(t *testing.T) {
			words := strings.Fields(command)[1:]
			args := slices.Clone(words)
			for _, f := range flags {
				values, ok := samples[f.kind]
				if !ok {
					values = strings.Split(f.kind, "|")
				}
				for _, value := range values {
					args = append(args, "--"+f.name+"="+value)
				}
			}
			// The values are parsed before the help is printed.
			if o := Tacho(t, "", append(args, "--help")...); o.Exit != 0 {
				t.Errorf("a flag or a value is refused: %s", o.Stderr)
			}

			help := Tacho(t, "", append(words, "--help")...).Stdout
			if !strings.Contains(help, "Usage:\n  "+command) {
				t.Fatalf("the command is gone:\n%s", help)
			}
			listed := map[string][]string{}
			for _, match := range helpLine.FindAllStringSubmatch(help, -1) {
				listed[match[2]] = match
			}
			for _, f := range flags {
				if f.preset != "hidden" {
					f.compare(t, listed[f.name])
				}
			}
		})
	}
}

// compare sets f against a match of helpLine.
func (f flag) compare(t *testing.T, match []string) {
	if match == nil {
		t.Errorf("--%s is not listed", f.name)
		return
	}
	shorthand, takesValue, preset := cmp.Or(match[1], "-"), match[3] != "", "-"
	if found := helpDefault.FindStringSubmatch(match[4]); found != nil {
		preset = found[1]
	}
	if f.shorthand != "-" && shorthand != f.shorthand || takesValue != (f.kind != "bool") || preset != f.preset {
		t.Errorf("the flag was %+v, and is now\n%s", f, match[0])
	}
}
