package chart

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is panels of curves under one legend.
type Lines struct {
	Series []string
	Panels []Panel
}

// Panel is a pair of axes.
type Panel struct {
	Title, X, Y string
	Log         bool               // of x, which is then above 0
	Ticks       map[float64]string // of x; round numbers if nil
	Lines       []Line
}

// Line joins points in their order.
type Line struct {
	Series int
	Points []Point
}

// Point is a point of a [Line].
type Point struct {
	X, Y     float64
	Interval *[2]float64 // of y
	Label    string
}

const (
	// Benchmark is the series of a grey line that is not in the legend.
	Benchmark = -1

	panelHeight = 235
	maxLabels   = 100 // of a panel
	maxMarkers  = 12  // on a line
)

func lineStyle(series int) draw.LineStyle {
	dashes := [][]vg.Length{nil, {6, 2.5}, {1.5, 2}, {7, 2, 1.5, 2}}
	return pen(colour(series), 1.4, dashes[series%len(dashes)]...)
}

func marker(series int) draw.GlyphStyle {
	shapes := []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{},
		draw.RingGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}, draw.PlusGlyph{}}
	return draw.GlyphStyle{Color: colour(series), Radius: 3, Shape: shapes[series%len(shapes)]}
}

func (l Lines) tiles() draw.Tiles {
	columns := min(len(l.Panels), 3)
	if len(l.Panels) == 4 {
		columns = 2
	}
	return draw.Tiles{Cols: columns, Rows: (len(l.Panels) + columns - 1) / columns, PadX: 22, PadY: 14, PadRight: 6}
}

func (l Lines) legend() legend {
	return legend{l.Series, min(fullWidth, 520*vg.Length(len(l.Panels))), func(c draw.Canvas, series int, middle vg.Point) {
		c.StrokeLine2(lineStyle(series), middle.X-12, middle.Y, middle.X+12, middle.Y)
		c.DrawGlyphNoClip(marker(series), middle)
	}}
}

func (l Lines) size() (width, height vg.Length) {
	return l.legend().width, l.legend().height() + panelHeight*vg.Length(l.tiles().Rows)
}

func (l Lines) draw(c draw.Canvas) {
	c, tiles := l.legend().draw(c), l.tiles()
	for i, panel := range l.Panels {
		panel.plot().Draw(tiles.At(c, i%tiles.Cols, i/tiles.Cols))
	}
}

func (panel Panel) plot() *plot.Plot {
	p := newPlot(panel.Title, panel.X, panel.Y)
	xs, ys := noExtent(), noExtent()
	p.Add(&plotter.Grid{Horizontal: pen(faint, 0.6)})
	for _, line := range panel.Lines {
		for _, point := range line.Points {
			xs.add(point.X, nil)
			ys.add(point.Y, point.Interval)
		}
		p.Add(layer(line.draw))
	}
	p.Add(layer(panel.annotate))
	xs.fit(&p.X, 6)
	ys.fit(&p.Y, 6)
	if panel.Ticks == nil {
		return p
	}
	var ticks plot.ConstantTicks
	for _, x := range slices.Sorted(maps.Keys(panel.Ticks)) {
		ticks = append(ticks, plot.Tick{Value: x, Label: label(panel.Ticks[x])})
	}
	first, last := ticks[0].Value, ticks[len(ticks)-1].Value
	p.X.Min, p.X.Max = first-0.3, last+0.3
	if panel.Log {
		room := math.Pow(last/first, 0.05) * 1.01
		p.X.Scale, p.X.Min, p.X.Max = plot.LogScale{}, first/room, last*room
	}
	shown := math.Inf(-1)
	for i, tick := range ticks { // labels keep their distance
		if at := p.X.Norm(tick.Value); at-shown < 0.09 {
			ticks[i].Label = ""
		} else {
			shown = at
		}
	}
	p.X.Tick.Marker = ticks
	return p
}

func (l Line) draw(c draw.Canvas, at func(x, y float64) vg.Point) {
	stroke, glyph := pen(soft, 0.9, 3, 3), draw.GlyphStyle{Color: soft, Radius: 3, Shape: draw.RingGlyph{}}
	if l.Series != Benchmark {
		stroke, glyph = lineStyle(l.Series), marker(l.Series)
	}
	path := make([]vg.Point, len(l.Points))
	for i, point := range l.Points {
		path[i] = at(point.X, point.Y)
	}
	c.StrokeLines(stroke, path)
	every := (len(path) + maxMarkers - 1) / maxMarkers
	for i, point := range l.Points {
		if point.Interval != nil {
			whisker(c, pen(glyph.Color, 0.7), at(point.X, point.Interval[0]), at(point.X, point.Interval[1]))
		}
		if (len(path)-1-i)%every == 0 {
			c.DrawGlyphNoClip(glyph, path[i])
		}
	}
}

// annotate writes each label at the nearest free place, with a thread to its point. One with no such place is left out.
func (panel Panel) annotate(c draw.Canvas, at func(x, y float64) vg.Point) {
	var points []Point
	var taken []vg.Rectangle
	for _, line := range panel.Lines {
		for _, point := range line.Points {
			if middle, half := at(point.X, point.Y), (vg.Point{X: 3, Y: 3}); point.Label != "" && len(points) < maxLabels {
				points, taken = append(points, point), append(taken, vg.Rectangle{Min: middle.Sub(half), Max: middle.Add(half)})
			}
		}
	}
	style := aligned(letters(8, ink), text.XLeft, text.YBottom)
	for _, point := range points {
		from, size := at(point.X, point.Y), vg.Point{X: room(style, label(point.Label)), Y: 9}
		for _, rise := range []vg.Length{6, -6, 17, -17, 28, -28} {
			corner := vg.Point{X: min(max(from.X-size.X/2, c.Min.X+2), c.Max.X-size.X), Y: from.Y + rise}
			if rise < 0 {
				corner.Y -= size.Y
			}
			place := vg.Rectangle{Min: corner, Max: corner.Add(size)}
			if c.Contains(place.Min) && !slices.ContainsFunc(taken, func(r vg.Rectangle) bool {
				return r.Min.X < place.Max.X && place.Min.X < r.Max.X && r.Min.Y < place.Max.Y && place.Min.Y < r.Max.Y
			}) {
				c.StrokeLine2(pen(soft, 0.4), from.X, from.Y, from.X, from.Y+rise)
				c.FillText(style, corner, label(point.Label))
				taken = append(taken, place)
				break
			}
		}
	}
}
