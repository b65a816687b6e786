package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a list of level bars, each with its name.
type Bars struct {
	Axis   string
	Series []string // the legend; may be empty
	Bars   []Bar
}

// Bar is a value, drawn from 0.
type Bar struct {
	Label, Text string // before and after it
	Series      int
	Value       float64
	Interval    *[2]float64
}

func (b Bars) legend() legend { return legend{b.Series, fullWidth, swatch} }

func (b Bars) size() (width, height vg.Length) {
	return fullWidth, b.legend().height() + 17*vg.Length(len(b.Bars)) + 36
}

func (b Bars) draw(c draw.Canvas) {
	p := newPlot("", b.Axis, "")
	style := aligned(letters(9, ink), text.XLeft, text.YCenter)
	var values extent
	var before, after vg.Length
	for _, bar := range b.Bars {
		values.add(bar.Value, bar.Interval)
		before, after = max(before, room(style, label(bar.Label))), max(after, room(style, bar.Text))
	}
	left := c.Min.X
	p.Add(&plotter.Grid{Vertical: pen(faint, 0.6)}, layer(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for i, bar := range b.Bars {
			y, reach := float64(-i), extent{}
			from, to := at(0, y), at(bar.Value, y)
			box(c, colour(bar.Series), from.X, from.Y-6, to.X, to.Y+6)
			if reach.add(bar.Value, bar.Interval); bar.Interval != nil {
				whisker(c, pen(ink, 0.8), at(bar.Interval[0], y), at(bar.Interval[1], y))
			}
			c.FillText(style, vg.Point{X: left, Y: from.Y}, label(bar.Label))
			c.FillText(style, at(reach.high, y).Add(vg.Point{X: 4}), bar.Text)
		}
	}))
	values.fit(&p.X, 8)
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0.4-float64(len(b.Bars)), 0.6, plot.ConstantTicks{}
	p.Draw(draw.Crop(b.legend().draw(c), before+4, -after-4, 0, 0))
}
