package tune

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// Proposal is the smallest change that meets the goals.
type Proposal struct {
	Assessment
	Changes []Change `json:"changes"`
	YAML    string   `json:"yaml"`
}

// Change is one line of a proposal. From equals To for a value that is restated, as the new entry would lose it.
type Change struct {
	Key    string `json:"key"`
	From   string `json:"from"`
	To     string `json:"to"`
	Origin string `json:"origin"`

	module springconfig.Module
}

// propose writes the change, and reads it back over the app's files to see that it gives what was assessed.
func (s *subject) propose(chosen Assessment, reload func(string) (*springconfig.Config, error)) (*Proposal, error) {
	p, today := &Proposal{Assessment: chosen}, s.guard.settings()
	add := func(k key) {
		p.Changes = append(p.Changes, Change{k.name, today[k.name], chosen.Settings[k.name], k.origin(s.breaker).String(), k.module})
	}
	for _, k := range keys() {
		if today[k.name] != chosen.Settings[k.name] {
			add(k)
		}
	}
	p.YAML = s.yaml(p.Changes)
	config, err := reload(p.YAML)
	if err != nil || config == nil {
		return p, err
	}
	after, doubts := config.Breaker(s.breaker.Name), []string{}
	trustFiles(&after)
	settings, _ := model.SettingsOf(after) // A value that is unknown differs, and is restated.
	read := guard{Settings: settings, timeLimit: after.TimeLimit.Value, bulkhead: after.MaxConcurrentCalls.Value}
	for _, k := range keys() {
		changed := today[k.name] != chosen.Settings[k.name]
		if !changed && chosen.Settings[k.name] != none && k.value(&read) != chosen.Settings[k.name] {
			add(k)
		}
		if origin := k.origin(after); changed && origin.Doubt != "" {
			doubts = append(doubts, origin.Doubt)
		} else if changed && k.value(&read) != chosen.Settings[k.name] {
			doubts = append(doubts, "is set at "+origin.Place())
		}
	}
	if len(doubts) > 0 {
		s.warn("the YAML may have no effect, as a setting %s; if so, make the change there", doubts[0])
	}
	p.YAML = s.yaml(p.Changes)
	return p, nil
}

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)

func (s *subject) yaml(changes []Change) string {
	lines := []string{"resilience4j:"}
	for _, module := range springconfig.Modules() {
		own := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.module != module })
		if len(own) == 0 {
			continue
		}
		// A new instance would hide a config of the same name, and all that it sets.
		section, name := "instances", s.breaker.Name
		if lineage := s.config.Lineage(module, name); len(lineage) > 0 && lineage[0].Name == name {
			if section = lineage[0].Section; s.config.Root.At(springconfig.Child("resilience4j."+string(module)+".backends", name)) != nil &&
				s.config.Root.At(springconfig.Child("resilience4j."+string(module)+".instances", name)) == nil {
				section = "backends"
			}
		}
		if !plainName.MatchString(name) {
			name = strconv.Quote("[" + name + "]")
		}
		lines = append(lines, "  "+string(module)+":", "    "+section+":", "      "+name+":")
		for _, c := range own {
			remark := "was " + c.From
			if c.From == c.To {
				remark = "as now"
			}
			lines = append(lines, fmt.Sprintf("        %s: %s # %s (%s)", c.Key, c.To, remark, springconfig.Printable(cmp.Or(c.Origin, "default"))))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
