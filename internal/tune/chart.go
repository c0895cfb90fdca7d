package tune

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
)

var (
	//go:embed chart.html
	chartTemplate string
	//go:embed chart.css
	chartStyle string
)

// The plot's edges within the drawing.
const plotLeft, plotRight, plotTop, plotBottom = 96.0, 940.0, 24.0, 400.0

// axis is logarithmic. What lies beyond it is drawn at its end.
type axis struct{ least, most, from, to float64 }

func (a axis) at(value float64) float64 {
	share := math.Log(min(max(value, a.least), a.most)/a.least) / math.Log(a.most/a.least)
	return math.Round(10*(a.from+share*(a.to-a.from))) / 10
}

type tick struct {
	At    float64
	Label string
}

type marker struct {
	X, Y                float64
	Class, Label, Title string
	// Leftward puts the label on the side that has room.
	Leftward bool
}

type chartSection struct {
	Title, Summary   string
	Healthy, Outages [][]string
}

type chartView struct {
	*Answer
	Style                     template.CSS
	Tone, Heading, Conclusion string
	Left, Right, Top, Bottom  float64
	XTicks, YTicks            []tick
	// GoalWidth and GoalHeight span the corner in which the goals are met.
	GoalWidth, GoalHeight float64
	Line                  string
	Markers               []marker
	Sections              []chartSection
}

func (a *Answer) writeChart(w io.Writer) error {
	page, err := template.New("").Parse(chartTemplate)
	if err != nil {
		return err
	}
	v := chartView{
		Answer: a, Style: template.CSS(chartStyle), Heading: strings.TrimLeft(strings.TrimPrefix(a.heading(), a.Breaker), ", "), Left: plotLeft, Right: plotRight, Top: plotTop, Bottom: plotBottom,
		Tone: map[Verdict]string{"": "plain", Met: "met", MetByChange: "change", Unmet: "unmet"}[a.Verdict],
	}
	if a.Verdict != "" {
		v.Conclusion = a.conclusion()
	}
	marked, names := []Point{}, []string{}
	mark := func(name string, of Assessment) {
		marked, names = append(marked, a.search.pointOf(of)), append(names, name)
		v.Sections = append(v.Sections, chartSection{name, of.guard.summary(), of.healthyRows(), of.outageRows(a.Traffic)})
	}
	if mark("Today", a.Current); a.Proposed != nil {
		mark("Proposed", a.Proposed.Assessment)
	}
	x, y := a.axes(append(marked, a.TradeOff...))
	v.XTicks, v.YTicks = timeTicks(x), tripTicks(y)
	if a.Verdict != "" {
		v.GoalWidth, v.GoalHeight = plotRight-plotLeft, y.at(a.Goals.SecondsToFalseTrip)-plotTop
	}
	if a.Goals.SecondsToDetect > 0 {
		v.GoalWidth = x.at(a.Goals.SecondsToDetect) - plotLeft
	}
	place := func(p Point, class string) marker {
		detect, trip := orNever(p.SecondsToDetect), orNever(p.SecondsToFalseTrip)
		figures := fmt.Sprintf("detects %s, false trips %s", strings.Replace("within "+span(detect), "within never", "nothing", 1), every(trip))
		return marker{X: x.at(detect), Y: y.at(trip), Class: class, Label: figures, Title: p.summary + ": " + figures, Leftward: x.at(detect) > plotRight-370}
	}
	for _, p := range a.TradeOff {
		m := place(p, "best")
		m.Label = ""
		v.Markers, v.Line = append(v.Markers, m), v.Line+fmt.Sprintf("%v,%v ", m.X, m.Y)
	}
	for i, p := range marked {
		m := place(p, strings.ToLower(names[i]))
		m.Label = names[i] + ": " + m.Label
		v.Markers = append(v.Markers, m)
	}
	return page.Execute(w, v)
}

func (a *Answer) axes(points []Point) (x, y axis) {
	x = axis{least: math.Inf(1), from: plotLeft, to: plotRight}
	y = axis{least: 1, most: max(1e4*year, 100*a.Goals.SecondsToFalseTrip), from: plotBottom, to: plotTop}
	cover := func(seconds float64) {
		if seconds > 0 && !math.IsInf(seconds, 1) {
			x.least, x.most = min(x.least, seconds/1.6), max(x.most, seconds*1.6)
		}
	}
	for _, p := range points {
		cover(orNever(p.SecondsToDetect))
		y.least = min(y.least, orNever(p.SecondsToFalseTrip)/3)
	}
	if cover(a.Goals.SecondsToDetect); x.most == 0 {
		cover(1)
	}
	y.least = max(y.least, 1e-6)
	return x, y
}

func timeTicks(x axis) (ticks []tick) {
	const apart = 56
	for decade := math.Floor(math.Log10(x.least)); decade <= math.Log10(x.most); decade++ {
		for _, step := range []float64{1, 2, 3, 5} {
			value := step * math.Pow(10, decade)
			if value >= x.least && value <= x.most && (len(ticks) == 0 || x.at(value)-ticks[len(ticks)-1].At > apart) {
				ticks = append(ticks, tick{x.at(value), span(value)})
			}
		}
	}
	return ticks
}

func tripTicks(y axis) (ticks []tick) {
	for _, seconds := range []float64{1, 60, hour, day, month, year, 100 * year} {
		ticks = append(ticks, tick{y.at(seconds), span(seconds)})
	}
	return append(ticks, tick{y.to, "rarer still"})
}
