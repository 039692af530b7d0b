package report

import "github.com/tacho-solver/tacho/crs"

// patternCells is the edge of a pattern's picture, which so has the same size for any matrix.
const patternCells = 128

// A pattern counts the entries of a square matrix in each cell of a coarse grid.
type pattern struct {
	title    string
	n, cells int
	counts   []float64
}

// A Plotter takes the entries of a matrix for its picture.
type Plotter struct{ p *pattern }

// cell returns the cell of a row or column, and first the first row or column of a cell.
func (p *pattern) cell(i int) int { return int(int64(i) * int64(p.cells) / int64(p.n)) }
func (p *pattern) first(c int) int {
	return int((int64(c)*int64(p.n) + int64(p.cells) - 1) / int64(p.cells))
}

// Block adds the dense block of rows [rowLo, rowHi) and columns [colLo, colHi).
func (t Plotter) Block(rowLo, rowHi, colLo, colHi int) {
	p := t.p
	for i := rowLo; i < rowHi; {
		r := p.cell(i)
		height := min(rowHi, p.first(r+1)) - i
		for j := colLo; j < colHi; {
			c := p.cell(j)
			width := min(colHi, p.first(c+1)) - j
			p.counts[r*p.cells+c] += float64(height) * float64(width)
			j += width
		}
		i += height
	}
}

// Draw adds a picture of an n x n pattern to the page. It calls entries only if there will be a page.
func (r *Run) Draw(title string, n int, entries func(Plotter)) {
	if !r.Page || n == 0 {
		return
	}
	cells := min(n, patternCells)
	p := &pattern{title, n, cells, make([]float64, cells*cells)}
	entries(Plotter{p})
	r.patterns = append(r.patterns, p)
}

// DrawMatrix draws A and, unless perm is nil, P A P', where row k is row perm[k] of A. If the triangle is not zero,
// a holds only that one and stands for both.
func (r *Run) DrawMatrix(a *crs.Pattern, triangle crs.Triangle, perm []int) {
	if !r.Page {
		return
	}
	n, _ := a.Dims()
	rowStart, columns := a.Arrays()
	draw := func(title string, position func(int) int) {
		r.Draw(title, n, func(t Plotter) {
			p := t.p
			for i := range n {
				row := p.cell(position(i))
				for _, j := range columns[rowStart[i]:rowStart[i+1]] {
					column := p.cell(position(j))
					p.counts[row*p.cells+column]++
					if triangle != 0 && i != j {
						p.counts[column*p.cells+row]++
					}
				}
			}
		})
	}
	draw("A", func(i int) int { return i })
	if perm != nil {
		inverse := make([]int, n)
		for k, i := range perm {
			inverse[i] = k
		}
		draw("A, permuted", func(i int) int { return inverse[i] })
	}
}
