package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Grid is a table whose cells hold an upright bar for each series, all on one scale.
type Grid struct {
	Axis    string
	Series  []string
	Columns []string
	Rows    []Row
}

// Row is a row of a [Grid].
type Row struct {
	Title   string
	Pillars []Pillar
}

// Pillar is a bar of a [Grid].
type Pillar struct {
	Column, Series int
	Value          float64
	Interval       *[2]float64
	Hatched        *float64 // a second value, drawn behind the first
	Base           *float64 // a pale bar under a dotted line
	Text, Above    string   // two lines over it
	Strong         bool     // Above is bold
}

const (
	gridHead = 18 // the headings of the columns
	gridRow  = 122
	rowTitle = 14
)

// Letter returns the mark of a series in a [Grid].
func Letter(series int) string { return string(rune('A' + series)) }

// slots is the width of a cell, in bars.
func (g Grid) slots() float64 { return float64(len(g.Series)) + 0.7 }

func (g Grid) width() vg.Length {
	bars := vg.Length(g.slots()) * vg.Length(len(g.Columns))
	return max(45+27*bars, min(fullWidth, 45+60*bars), 360)
}

func (g Grid) legend() legend {
	return legend{g.Series, g.width(), func(c draw.Canvas, series int, middle vg.Point) {
		swatch(c, series, middle)
		c.FillText(aligned(bold(letters(9, ink)), text.XRight, text.YCenter), middle.Sub(vg.Point{X: 3}), Letter(series))
	}}
}

func (g Grid) size() (width, height vg.Length) {
	return g.width(), g.legend().height() + gridHead + gridRow*vg.Length(len(g.Rows))
}

func (p Pillar) extent() (e extent) {
	e.add(p.Value, p.Interval)
	if p.Hatched != nil {
		e.add(*p.Hatched, nil)
	}
	return e
}

func (g Grid) draw(c draw.Canvas) {
	var values extent
	for _, row := range g.Rows {
		for _, pillar := range row.Pillars {
			reach := pillar.extent()
			values.add(reach.low, &[2]float64{reach.low, reach.high})
		}
	}
	c = g.legend().draw(c)
	middle := func(p Pillar) float64 { return float64(p.Column)*g.slots() + 0.85 + float64(p.Series) }
	for i, row := range g.Rows {
		p := newPlot("", "", g.Axis)
		marks := plot.ConstantTicks{}
		for _, pillar := range row.Pillars {
			marks = append(marks, plot.Tick{Value: middle(pillar), Label: Letter(pillar.Series)})
		}
		top := c.Max.Y - gridHead - gridRow*vg.Length(i)
		p.Add(&plotter.Grid{Horizontal: pen(faint, 0.6)}, layer(func(area draw.Canvas, at func(x, y float64) vg.Point) {
			for j, heading := range g.Columns {
				if i == 0 {
					over := vg.Point{X: at((float64(j)+0.5)*g.slots(), 0).X, Y: c.Max.Y}
					area.FillText(aligned(bold(letters(10, ink)), text.XCenter, text.YTop), over, label(heading))
				}
				if x := at(float64(j)*g.slots(), 0).X; j > 0 {
					area.StrokeLine2(pen(faint, 0.6), x, area.Min.Y, x, top-rowTitle)
				}
			}
			for _, pillar := range row.Pillars {
				pillar.draw(area, func(dx, y float64) vg.Point { return at(middle(pillar)+dx, y) })
			}
		}))
		values.fit(&p.Y, 4)
		p.X.Min, p.X.Max, p.X.Tick.Marker, p.X.Tick.Length = 0, float64(len(g.Columns))*g.slots(), marks, 2
		p.X.Tick.Label.Font.Size = 7.5
		box(c, color.Gray{0xf0}, c.Min.X, top-rowTitle, c.Max.X, top)
		c.FillText(aligned(bold(letters(9.5, ink)), text.XLeft, text.YCenter), vg.Point{X: c.Min.X + 4, Y: top - rowTitle/2}, label(row.Title))
		p.Draw(draw.Crop(c, 0, 0, top-gridRow+4-c.Min.Y, top-rowTitle-20-c.Max.Y))
	}
}

// draw takes x from the middle of the bar.
func (p Pillar) draw(c draw.Canvas, at func(x, y float64) vg.Point) {
	const half = 0.43
	from, to := at(-half, 0), at(half, p.Value)
	if p.Hatched != nil {
		corner := at(half, *p.Hatched)
		area := draw.Canvas{Canvas: c.Canvas, Min: from, Max: corner}
		size, stroke := area.Size(), pen(colour(p.Series), 0.8)
		for y := from.Y - size.X; y < corner.Y; y += 4 {
			c.StrokeLines(stroke, area.ClipLinesY([]vg.Point{{X: from.X, Y: y}, {X: corner.X, Y: y + size.X}})...)
		}
		c.StrokeLines(stroke, []vg.Point{from, {X: from.X, Y: corner.Y}, corner, {X: corner.X, Y: from.Y}})
	}
	if p.Base != nil {
		tint := colour(p.Series)
		box(c, color.NRGBA{R: tint.R, G: tint.G, B: tint.B, A: 0x30}, from.X, from.Y, to.X, at(0, *p.Base).Y)
	}
	box(c, colour(p.Series), from.X, from.Y, to.X, to.Y)
	if p.Interval != nil {
		whisker(c, pen(ink, 0.7), at(0, p.Interval[0]), at(0, p.Interval[1]))
	}
	over := at(0, p.extent().high).Add(vg.Point{Y: 2})
	if p.Base != nil {
		c.StrokeLines(pen(ink, 0.8, 1.2, 1.2), []vg.Point{at(-half, *p.Base), at(half, *p.Base)})
		if base := at(0, *p.Base).Y + 2; base > over.Y && base < over.Y+22 { // the line would cross the text
			over.Y = base
		}
	}
	style := aligned(letters(8, ink), text.XCenter, text.YBottom)
	c.FillText(style, over, p.Text)
	if style.Color = soft; p.Strong {
		style = aligned(bold(letters(8, ink)), text.XCenter, text.YBottom)
	}
	c.FillText(style, over.Add(vg.Point{Y: 9}), p.Above)
}
