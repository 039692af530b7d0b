package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/perf"
)

//go:embed page.html
var pageTemplate string

// maxComment keeps a page small whatever a file's comments hold.
const maxComment = 4000

// A Page is the HTML report: one file, with inline SVG, no script and nothing to fetch.
type Page struct {
	Model *perf.Model
	Runs  []*Run
	Cases []Case
}

// Machine describes what a model was measured on.
func Machine(m *perf.Model) string {
	return fmt.Sprintf("%s, %s, %s kernels", m.CPU, english.Plural(m.Threads, "thread", ""), m.Kernel)
}

// The template escapes every string. Only the charts are markup, and they escape their own text.
type (
	pageView struct {
		Title    string
		Sections []sectionView
	}
	sectionView struct {
		Title, Error, Comment string
		Facts, Table          [][]string
		Advice                []factor.Advice
		Figures               []figure
	}
	figure struct {
		Caption, Width string // the width is a class: third, half or whole
		SVG            template.HTML
	}
)

// Write writes the page.
func (p *Page) Write(w io.Writer) error {
	view := pageView{Title: "tacho perf"}
	if len(p.Runs) > 1 {
		view.Sections = append(view.Sections, sectionView{Title: "Side by side", Table: Summary(p.Runs), Figures: summaryFigures(p.Runs, p.Model)})
	}
	for _, r := range p.Runs {
		view.Title = "tacho " + r.Command
		view.Sections = append(view.Sections, r.section(cmp.Or(r.model, p.Model)))
	}
	if len(p.Cases) > 0 {
		view.Sections = append(view.Sections, casesSection(p.Cases, p.Model))
	}
	view.Sections = append(view.Sections, machineSection(p.Model))
	page, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, view)
}

func (r *Run) section(m *perf.Model) sectionView {
	s := sectionView{Title: validText(r.title()), Error: validText(r.Error), Comment: r.Comment}
	if len(s.Comment) > maxComment {
		s.Comment = s.Comment[:maxComment] + " ..."
	}
	s.Comment = validText(s.Comment)
	if r.Phases == nil {
		return s
	}
	s.Facts, s.Table, s.Advice = r.Facts()[1:], r.PhaseTable(true), r.Advice
	var timings []labelledTiming
	for _, p := range r.Phases {
		timings = append(timings, labelledTiming{p.Name, p.Timing, p.Expected})
	}
	s.Figures = timingFigures(timings, m)
	for _, p := range r.patterns {
		s.Figures = append(s.Figures, p.figure())
	}
	for _, p := range r.Phases {
		if p.timeline != nil {
			s.Figures = append(s.Figures, p.timeline.figure(p.Name, p.Seconds))
		}
	}
	return s
}

func casesSection(cases []Case, m *perf.Model) sectionView {
	var timings []labelledTiming
	for _, c := range cases {
		if c.Bound != "" {
			timings = append(timings, labelledTiming{fmt.Sprint(c.Name, " ", c.Size), c.Timing, 0})
		}
	}
	return sectionView{Title: cases[0].Benchmark, Table: CaseTable(cases), Figures: timingFigures(timings, m)}
}

func machineSection(m *perf.Model) sectionView {
	return sectionView{Title: "The machine", Facts: ModelFacts(m), Figures: []figure{streamFigure(m), messageFigure(m)}}
}

func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
