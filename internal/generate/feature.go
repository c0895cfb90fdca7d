package generate

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// feature has its FileName yet to be set.
func (d *draft) feature(options Options) Feature {
	feature, text := Feature{Assumptions: d.assumptions}, d.heading(options)
	for _, s := range d.scenarios {
		feature.Written = append(feature.Written, Written{Line: s.write(text), Opens: onlyIf(s.opens, s.breaker), Shows: s.findings})
		rows := max(len(s.statuses), 1)
		feature.Scenarios += rows
		if s.slow() {
			feature.Slow += rows
		}
		if len(s.findings) > 0 {
			feature.Traps += rows
		}
		if s.fails != "" {
			feature.Failing = append(feature.Failing, fmt.Sprintf("%q on %s: %s", s.name, d.label(), s.fails))
		}
	}
	feature.Text = withoutFolders(options.Config, text.String())
	return feature
}

var sourceFolder = regexp.MustCompile(`(in code at ).*?src/main/(?:java|kotlin)/(?:[^/\s]+/)*`)

// withoutFolders makes a text the same wherever the project lies.
func withoutFolders(config *springconfig.Config, text string) string {
	var folders []string
	for _, file := range config.Files {
		folders = append(folders, file.Name, filepath.Base(file.Name))
	}
	return sourceFolder.ReplaceAllString(strings.NewReplacer(folders...).Replace(text), "$1")
}

// heading is the feature up to its first scenario.
func (d *draft) heading(options Options) *strings.Builder {
	var out strings.Builder
	profiles, title := strings.Join(options.Profiles, ","), springconfig.Printable(d.label())
	fmt.Fprintf(&out, "@generated\nFeature: %s%s%s\n", strings.ToUpper(title[:1]), title[1:], onlyIf(profiles != "", " with profile "+profiles))
	for _, paragraph := range d.describe(options.Config) {
		out.WriteString("\n")
		writeParagraph(&out, "  ", withoutFolders(options.Config, paragraph))
	}

	subject := "the gateway"
	if options.IsService {
		subject = "the service"
	}
	background := []step{{given, subject + " is running" + onlyIf(profiles != "", " with profile "+Quote(profiles))}}
	header := d.requests[0].Header
	for _, name := range slices.Sorted(maps.Keys(header)) {
		background = append(background, step{given, fmt.Sprintf("requests carry header %s with value %s", Quote(name), Quote(header.Get(name)))})
	}
	if d.pace > 0 {
		background = append(background, step{given, "requests are sent " + span(d.pace) + " apart"})
	}
	if d.body != "" {
		background = append(background, step{given, "requests carry body:"})
	}
	out.WriteString("\n  Background:\n")
	if writeSteps(&out, background); d.body != "" {
		WriteDocString(&out, d.body)
	}
	return &out
}

func (d *draft) describe(config *springconfig.Config) []string {
	paragraphs := []string{d.describeWay()}
	for _, g := range d.guards {
		window := plural(g.settings.WindowSize, "call")
		if g.settings.TimeBased {
			window = plural(g.settings.WindowSize, "second")
		}
		if g.doubt == nil {
			paragraphs[0] += fmt.Sprintf(" Over the last %s, a failure rate of %g%% opens %s for %s.", window, float32(g.Breaker.FailureRate.Value), g.Name, g.describeWait())
		}
	}
	if d.trials != nil && d.trials.Caveat != "" {
		paragraphs = append(paragraphs, d.trials.Caveat)
	}
	for _, o := range config.Overrides() {
		ofClient := o.Breaker == "" && o.Route == "" && d.trials == nil
		if ofClient || o.Route == d.ID || slices.ContainsFunc(d.guards, func(g *guard) bool { return g.Name == o.Breaker }) {
			// Without lines, so that an edit elsewhere in these files does not outdate the feature.
			o.InFiles.Line, o.Code = 0, ""
			paragraphs = append(paragraphs, "In force: "+o.String()+".")
		}
	}
	for _, s := range d.scenarios {
		if s.detour != "" && !slices.Contains(paragraphs, s.detour) {
			paragraphs = append(paragraphs, s.detour)
		}
	}
	if len(d.assumptions) > 0 {
		paragraphs = append(paragraphs, "These scenarios assume that "+strings.Join(d.assumptions, ", and that ")+".")
	}
	for _, skip := range d.skips {
		paragraphs = append(paragraphs, "Not covered: "+skip.What()+", because "+skip.Reason+".")
	}
	return paragraphs
}

func (d *draft) describeWay() string {
	if t := d.trials; t != nil {
		return fmt.Sprintf("A request calls %s through breaker%s %s. What each fault does is as the app showed when this was written.",
			strings.Join(t.Upstreams, " and "), onlyIf(len(t.Breakers) > 1, "s"), strings.Join(t.Breakers, " and "))
	}
	var way []string
	for i, filter := range d.Filters {
		switch at := slices.IndexFunc(d.guards, func(g *guard) bool { return g.Position == i }); {
		case at >= 0:
			way = append(way, "breaker "+d.guards[at].Name)
		case filter.Name == "Retry":
			way = append(way, "a Retry filter")
		case filter.Name == "RequestRateLimiter":
			way = append(way, "a rate limiter")
		}
	}
	return fmt.Sprintf("Requests pass %s on their way to %s.", strings.Join(way, ", then "), d.mock)
}
