package springconfig

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Basis is what a reading of a config rests on, for JSON output.
type Basis struct {
	SpringCloud struct {
		Value  string `json:"value"`
		Origin string `json:"origin"`
	} `json:"spring-cloud"`
	Files            []string `json:"files"`
	Profiles         []string `json:"profiles"`
	InactiveProfiles []string `json:"inactive-profiles"`
	Unknowns         []string `json:"unknowns"`
}

// Basis lists the release, files and profiles that were used, and what stayed unknown.
func (c *Config) Basis() Basis {
	b := Basis{Files: []string{}, Profiles: c.Profiles, InactiveProfiles: append([]string{}, c.InactiveProfiles...), Unknowns: []string{}}
	b.SpringCloud.Value, b.SpringCloud.Origin = c.Release.Name, c.Release.Source
	for _, file := range c.Files {
		b.Files = append(b.Files, file.Name)
	}
	for _, unknown := range c.Unknowns {
		b.Unknowns = append(b.Unknowns, unknown.Origin.Place()+": "+unknown.What)
	}
	return b
}

// Premises is the Basis as lines for people.
func (c *Config) Premises() []string {
	source := c.Release.Source
	if c.Release.Assumed() {
		source += "; name yours with --spring-cloud"
	}
	lines := []string{fmt.Sprintf("Spring Cloud %s (%s)", c.Release, source)}
	if c.Release.train < train2022_0 {
		lines[0] += ", older than the rules: it is read with the inheritance of Resilience4j 2.2"
	}
	if !slices.Equal(c.Profiles, []string{"default"}) {
		lines = append(lines, "Active profiles: "+strings.Join(c.Profiles, ", "))
	}
	lines = append(lines, c.ProfileDoubts()...)
	if len(c.InactiveProfiles) > 0 {
		lines = append(lines, "Inactive profiles: "+strings.Join(c.InactiveProfiles, ", ")+" (read one with --profile)")
	}
	for _, unknown := range c.Basis().Unknowns {
		lines = append(lines, "Unknown: "+unknown)
	}
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return lines
}

// Printable keeps text from a config from moving a terminal's cursor or starting a line of its own.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
