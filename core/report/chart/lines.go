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
	panelHeight = 235
	maxMarkers  = 12 // on a line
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
	var written []vg.Rectangle
	for _, line := range panel.Lines {
		for _, point := range line.Points {
			xs.add(point.X, nil)
			ys.add(point.Y, point.Interval)
		}
		p.Add(layer(func(c draw.Canvas, at func(x, y float64) vg.Point) { written = line.draw(c, at, written) }))
	}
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

// draw puts each label beside its point, clear of those written so far, and returns the places of all.
func (l Line) draw(c draw.Canvas, at func(x, y float64) vg.Point, written []vg.Rectangle) []vg.Rectangle {
	path := make([]vg.Point, len(l.Points))
	for i, point := range l.Points {
		path[i] = at(point.X, point.Y)
	}
	c.StrokeLines(lineStyle(l.Series), path)
	every := (len(path) + maxMarkers - 1) / maxMarkers
	style := aligned(letters(8, ink), text.XLeft, text.YBottom)
	for i, point := range l.Points {
		if point.Interval != nil {
			whisker(c, pen(colour(l.Series), 0.7), at(point.X, point.Interval[0]), at(point.X, point.Interval[1]))
		}
		if (len(path)-1-i)%every == 0 {
			c.DrawGlyphNoClip(marker(l.Series), path[i])
		}
		if point.Label == "" {
			continue
		}
		size := vg.Point{X: style.Width(label(point.Label)), Y: 9}
		for _, offset := range []vg.Point{{X: 4, Y: 3}, {X: -4 - size.X, Y: -12}, {X: -4 - size.X, Y: 3}, {X: 4, Y: -12}} {
			place := vg.Rectangle{Min: path[i].Add(offset), Max: path[i].Add(offset).Add(size)}
			crosses := func(r vg.Rectangle) bool {
				return r.Min.X < place.Max.X && place.Min.X < r.Max.X && r.Min.Y < place.Max.Y && place.Min.Y < r.Max.Y
			}
			if c.ContainsX(place.Min.X) && c.ContainsX(place.Max.X) && !slices.ContainsFunc(written, crosses) {
				c.FillText(style, place.Min, label(point.Label))
				written = append(written, place)
				break
			}
		}
	}
	return written
}
