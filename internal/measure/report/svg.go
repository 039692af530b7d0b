package report

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"strings"
)

// A canvas builds an SVG picture. The page's style sheet gives its classes their colours.
type canvas struct {
	strings.Builder
	width, height float64
}

func (c *canvas) figure(caption, width string) figure {
	svg := fmt.Sprintf(`<svg viewBox="0 0 %g %g" role="img" aria-label="%s">%s</svg>`, c.width, c.height, html.EscapeString(caption), c.String())
	return figure{caption, width, template.HTML(svg)}
}

func (c *canvas) text(x, y float64, class, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" class="%s">%s</text>`, x, y, class, html.EscapeString(validText(text)))
}

func (c *canvas) rect(x, y, width, height float64, class string) {
	fmt.Fprintf(c, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" class="%s"/>`, x, y, max(width, 0), height, class)
}

func (c *canvas) dot(x, y float64, class, tip string) {
	fmt.Fprintf(c, `<circle cx="%.1f" cy="%.1f" r="4" class="%s"><title>%s</title></circle>`, x, y, class, html.EscapeString(validText(tip)))
}

// line joins points, given as x and y in turn.
func (c *canvas) line(class string, xy ...float64) {
	c.WriteString(`<polyline points="`)
	for _, v := range xy {
		fmt.Fprintf(c, "%.1f ", v)
	}
	fmt.Fprintf(c, `" class="%s"/>`, class)
}

// A logAxis maps whole decades onto the pixels from one end to the other.
type logAxis struct {
	lo, hi   float64 // exponents of ten
	from, to float64
}

// spanning returns the axis of the fewest decades that hold the positive values.
func spanning(from, to float64, values ...float64) logAxis {
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if v > 0 && !math.IsInf(v, 0) {
			lo, hi = min(lo, math.Floor(math.Log10(v))), max(hi, math.Ceil(math.Log10(v)))
		}
	}
	if lo > hi {
		lo = 0
	}
	return logAxis{lo, max(hi, lo+1), from, to}
}

func (a logAxis) at(v float64) float64 {
	share := (math.Log10(v) - a.lo) / (a.hi - a.lo)
	return a.from + (a.to-a.from)*max(0, min(1, share))
}

// ticks returns powers of ten, few enough for their labels to fit.
func (a logAxis) ticks() (values []float64) {
	const most = 7
	for e := a.lo; e <= a.hi; e += math.Ceil((a.hi - a.lo) / most) {
		values = append(values, math.Pow(10, e))
	}
	return values
}

// xGrid draws the ticks of a horizontal axis between two heights, and yGrid those of a vertical one.
func (c *canvas) xGrid(x logAxis, top, bottom float64, label func(float64) string) {
	for _, v := range x.ticks() {
		c.line("grid", x.at(v), top, x.at(v), bottom)
		c.text(x.at(v), bottom+15, "middle", label(v))
	}
}

func (c *canvas) yGrid(y logAxis, left, right float64, label func(float64) string) {
	for _, v := range y.ticks() {
		c.line("grid", left, y.at(v), right, y.at(v))
		c.text(left-6, y.at(v)+4, "end", label(v))
	}
}
