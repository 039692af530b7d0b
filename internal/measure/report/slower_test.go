package report

import (
	"strings"
	"testing"
)

func TestAPhaseIsSlowerOnlyBeyondItsNoiseAndTheMachines(t *testing.T) {
	const steady, slow = `"samples":[1,1.02,1.01,1.04,1.9]`, `"samples":[1.5,1.53,1.52,1.6,1.55]`
	judge := func(before, after string, phases []string) *Verdict {
		line := func(keys string) []*Line {
			return lines(t, `{"schema":1,"matrix":"a","phases":[{"name":"factor","seconds":1,"flops":100,`+keys+`}]}`)
		}
		tolerances := Usual()
		tolerances.Phases = phases
		return Compare(line(before), line(after), tolerances)[0]
	}
	for _, c := range []struct {
		before, after string
		phases        []string
		cause, excuse string
	}{
		{steady, slow, nil, "slower: factor time went from 1.00 s to 1.50 s", ""},
		{steady, slow, []string{}, "", ""},
		{steady, slow, []string{"solve"}, "", ""},
		{steady, `"samples":[9,3,1.1,2,2]`, nil, "", ""},
		{`"samples":[1,1.6,1.4,2,1.5]`, `"samples":[1.4,2.1,1.9,2,2.6]`, nil, "", ""},
		{`"samples":[1,1.4]`, `"samples":[1.5,1.5]`, nil, "", ""},
		{`"samples":[1e-4,1e-4,1e-4]`, `"samples":[2e-4,2e-4,2e-4]`, nil, "", ""},
		{steady, slow + `,"waiting_seconds":2`, nil, "", "waited 2.00 s longer"},
		{steady, slow + `,"waiting_seconds":0.1`, nil, "slower", ""},
		{steady + `,"reference_seconds":[1]`, slow + `,"reference_seconds":[1.3]`, nil, "", "reference kernel took 1.30 times"},
		{steady + `,"reference_seconds":[1]`, slow + `,"reference_seconds":[1.02]`, nil, "slower", ""},
		{`"samples":[1]`, `"samples":[2.9]`, nil, "", ""},
		{`"samples":[1]`, `"samples":[3]`, nil, "slower", ""},
		{`"samples":[1]`, `"samples":[4],"system_seconds":3`, nil, "", "the kernel took"},
		{`"samples":[1]`, `"samples":[1.3]`, []string{"factor"}, "slower", ""},
		{steady, `"seconds":1.3`, nil, "slower", ""},
		{steady, steady + `,"flops":106`, []string{}, "more work: factor flops went from 100 to 106", ""},
		{`"bytes":1`, `"flops":200`, nil, "", ""},
		{steady + `,"work":{"a":10,"b":10}`, steady + `,"work":{"a":20,"b":10}`, nil, "more work: factor a", ""},
		{steady + `,"work":{"a":10,"b":10}`, steady + `,"work":{"a":20,"b":5}`, nil, "", ""},
	} {
		v := judge(c.before, c.after, c.phases)
		for want, got := range map[*string][]string{&c.cause: v.Causes, &c.excuse: v.Busy} {
			if len(got) != min(len(*want), 1) || !strings.Contains(strings.Join(got, ""), *want) {
				t.Errorf("%s and then %s give %q, want %q", c.before, c.after, got, *want)
			}
		}
	}
}

func TestDifferentSetupsAreNamedAndSweepsMatchByThreads(t *testing.T) {
	one, two := `{"schema":1,"matrix":"a","threads":1,"kernel":"avx2","ordering":"nd","build":"x"}`, `{"schema":1,"matrix":"a","threads":2}`
	for _, v := range Compare(lines(t, one+two), lines(t, two+one), Usual()) {
		if len(v.Differences) > 0 {
			t.Errorf("a sweep differs from itself by %q", v.Differences)
		}
	}
	v := Compare(lines(t, one), lines(t, `{"schema":1,"matrix":"a","threads":4,"kernel":"go","ordering":"amd","build":"y"}`), Usual())[0]
	if got := strings.Join(v.Differences, "; "); !v.OK || got != "kernel was avx2, and is go; threads was 1, and is 4; ordering was nd, and is amd; build was x, and is y" {
		t.Errorf("the differences are %q", got)
	}
}
