// Package chart draws the report's three kinds of chart as SVG, with gonum/plot.
//
// No series is told by its colour alone: lines have their own marker and dashes, and columns a letter.
package chart

import (
	"bytes"
	"html"
	"image/color"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	// MaxSeries is the number of series that can be told apart.
	MaxSeries = 8
	maxLabel  = 72 // cells of a terminal
	margin    = 8
	fullWidth = 780
)

var (
	ink   = color.Gray{0x22}
	soft  = color.Gray{0x60}
	faint = color.Gray{0xe2}
	// The palette of Okabe and Ito (2008), with a darker yellow.
	palette = [MaxSeries]color.RGBA{{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xd5, 0x5e, 0x00, 0xff},
		{0x56, 0xb4, 0xe9, 0xff}, {0xcc, 0x79, 0xa7, 0xff}, {0x99, 0x8f, 0x1f, 0xff}, {0x44, 0x44, 0x44, 0xff}}
)

// Chart is [Bars], [Grid] or [Lines].
type Chart interface {
	size() (width, height vg.Length)
	draw(draw.Canvas)
}

// SVG returns a chart as a document that can also stand inside HTML.
func SVG(c Chart, title string) []byte {
	width, height := c.size()
	canvas := vgsvg.New(width+2*margin, height+2*margin)
	whole := draw.New(canvas)
	box(whole, color.White, 0, 0, whole.Max.X, whole.Max.Y)
	c.draw(draw.Crop(whole, margin, -margin, margin, -margin))
	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out) // a buffer takes everything
	_, document, _ := strings.Cut(out.String(), "<svg ")
	attributes, body, _ := strings.Cut(document, ">")
	// The font moves to the root, with those of the same widths that readers may have instead. In text, quotes are escaped.
	body = strings.NewReplacer(`style="font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`, `style="`,
		`style="font-family:Liberation Sans;`, `style="`).Replace(body)
	return []byte(`<svg role="img" font-family="Liberation Sans, Arial, Helvetica, sans-serif" ` + attributes +
		"><title>" + html.EscapeString(label(title)) + "</title>" + body)
}

// label shortens text in its middle, and replaces what XML cannot hold and what would reorder its neighbours.
func label(s string) string {
	s = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Noncharacter_Code_Point) {
			return ' '
		}
		return r
	}, s)
	if over := runewidth.StringWidth(s) - maxLabel; over > 0 {
		return runewidth.Truncate(s, maxLabel/3, "…") + runewidth.TruncateLeft(s, over+maxLabel/3, "")
	}
	return s
}

func letters(size vg.Length, c color.Color) text.Style {
	return text.Style{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// room is the width to leave for a text, which readers may see in a wider font or in letters that ours lacks.
func room(style text.Style, s string) vg.Length {
	return max(1.25*style.Width(s), 0.5*style.Font.Size*vg.Length(runewidth.StringWidth(s)))
}

func bold(style text.Style) text.Style {
	style.Font.Weight = xfont.WeightBold
	return style
}

func aligned(style text.Style, x text.XAlignment, y text.YAlignment) text.Style {
	style.XAlign, style.YAlign = x, y
	return style
}

func pen(c color.Color, width vg.Length, dashes ...vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: width, Dashes: dashes}
}

func colour(series int) color.RGBA { return palette[series%MaxSeries] }

func box(c draw.Canvas, fill color.Color, x0, y0, x1, y1 vg.Length) {
	c.FillPolygon(fill, []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}})
}

// whisker draws an interval that is level or upright, with a cap at each end.
func whisker(c draw.Canvas, style draw.LineStyle, from, to vg.Point) {
	half := vg.Point{Y: 2.5}
	if from == to {
		return
	} else if from.X == to.X {
		half = vg.Point{X: 2.5}
	}
	c.StrokeLines(style, []vg.Point{from, to}, []vg.Point{from.Sub(half), from.Add(half)}, []vg.Point{to.Sub(half), to.Add(half)})
}

// layer lets a function draw in a plot, in the coordinates of the data.
type layer func(c draw.Canvas, at func(x, y float64) vg.Point)

func (l layer) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	l(c, func(dataX, dataY float64) vg.Point { return vg.Point{X: x(dataX), Y: y(dataY)} })
}

func newPlot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = label(title), label(x), label(y)
	p.Title.TextStyle, p.Title.Padding = aligned(bold(letters(10, ink)), text.XCenter, text.YTop), 6
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = letters(9.5, ink).Font, ink, 4
		axis.Tick.Label.Font, axis.Tick.Label.Color = letters(9, soft).Font, soft
		axis.LineStyle, axis.Tick.LineStyle, axis.Tick.Length, axis.Padding = pen(soft, 0.6), pen(color.Transparent, 0.6), 4, 0
	}
	return p
}

// extent is the range of some values.
type extent struct{ low, high float64 }

func noExtent() extent { return extent{math.Inf(1), math.Inf(-1)} }

func (e *extent) add(value float64, interval *[2]float64) {
	e.low, e.high = min(e.low, value), max(e.high, value)
	if interval != nil {
		e.low, e.high = min(e.low, interval[0]), max(e.high, interval[1])
	}
}

// fit makes an axis cover the range in at most about n steps of 1, 2 or 5 times a power of ten.
func (e extent) fit(axis *plot.Axis, n float64) {
	if width := e.high - e.low; width < 0 || math.IsNaN(width) || math.IsInf(width, 0) {
		e = extent{0, 1}
	} else if width <= 1e-9*max(1, math.Abs(e.high)) {
		e.high += max(1, math.Abs(e.high)/10)
	}
	rough := (e.high - e.low) / n
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	step := power
	for _, factor := range []float64{2, 5, 10} {
		if step < rough {
			step = factor * power
		}
	}
	var ticks plot.ConstantTicks
	for i := math.Floor(e.low / step); i <= math.Ceil(e.high/step); i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: strconv.FormatFloat(i*step, 'g', 10, 64)})
	}
	axis.Min, axis.Max, axis.Tick.Marker = ticks[0].Value, ticks[len(ticks)-1].Value, ticks
}

// legend names the series in rows above a chart.
type legend struct {
	names  []string
	width  vg.Length
	sample func(c draw.Canvas, series int, middle vg.Point)
}

const legendRow, sampleWidth = 16, 28

// place returns each entry's offset from the top left, and the height of all.
func (l legend) place() (offsets []vg.Point, height vg.Length) {
	var at vg.Point
	for _, name := range l.names {
		width := sampleWidth + room(letters(9.5, ink), label(name)) + 10
		if at.X > 0 && at.X+width > l.width {
			at = vg.Point{Y: at.Y + legendRow}
		}
		offsets, height = append(offsets, at), at.Y+legendRow+margin
		at.X += width
	}
	return offsets, height
}

func (l legend) height() vg.Length {
	_, height := l.place()
	return height
}

// draw returns the canvas below the legend.
func (l legend) draw(c draw.Canvas) draw.Canvas {
	offsets, height := l.place()
	for i, offset := range offsets {
		at := vg.Point{X: c.Min.X + offset.X, Y: c.Max.Y - offset.Y - legendRow/2}
		l.sample(c, i, at.Add(vg.Point{X: 12}))
		c.FillText(aligned(letters(9.5, ink), text.XLeft, text.YCenter), at.Add(vg.Point{X: sampleWidth}), label(l.names[i]))
	}
	return draw.Crop(c, 0, 0, 0, -height)
}

func swatch(c draw.Canvas, series int, middle vg.Point) {
	box(c, colour(series), middle.X, middle.Y-5, middle.X+12, middle.Y+5)
}
