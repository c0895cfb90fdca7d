package properties

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

func (r *sourceReader) activeProfiles() []string {
	if !r.profilesKnown {
		return nil
	}
	return r.set.Profiles
}

func (r *sourceReader) isActive(profile string) bool {
	return slices.Contains(r.activeProfiles(), profile)
}

// strongest finds a key in the strongest document taken so far that has it.
func (r *sourceReader) strongest(key string) *Node {
	for _, document := range slices.Backward(r.documents) {
		if n := document.At(key); n != nil {
			return n
		}
	}
	return nil
}

func (r *sourceReader) chooseProfiles() error {
	var failure error
	names := func(list *Node) []string {
		items, err := r.resolvedList(list)
		failure = errors.Join(failure, err)
		var known []string
		for _, item := range items {
			if !item.Known {
				r.set.Unknowns = append(r.set.Unknowns, Unknown{"which profiles are active; name them with --profile", item.Origin})
				return nil
			}
			known = append(known, item.Value)
		}
		return known
	}

	var chosen []string
	for _, document := range slices.Backward(r.documents) {
		chosen = append(chosen, names(document.At("spring.profiles.include"))...)
	}
	if len(r.sources.Profiles) > 0 {
		chosen = append(chosen, SplitCommas(strings.Join(r.sources.Profiles, ","))...)
	} else {
		chosen = append(chosen, names(r.strongest("spring.profiles.active"))...)
	}
	if len(chosen) == 0 {
		chosen = names(r.strongest("spring.profiles.default"))
	}
	if len(chosen) == 0 {
		chosen = []string{"default"}
	}
	for len(chosen) > 0 && failure == nil {
		profile := chosen[0]
		if chosen = chosen[1:]; slices.Contains(r.set.Profiles, profile) {
			continue
		}
		if r.set.Profiles = append(r.set.Profiles, profile); len(r.set.Profiles) > maxProfiles {
			return fmt.Errorf("past the limit of %d active profiles", maxProfiles)
		}
		chosen = append(names(r.strongest("spring.profiles.group."+profile)), chosen...)
	}
	return failure
}

// activates reports whether a document's conditions hold.
func (r *sourceReader) activates(document *Node) (bool, error) {
	if platform := document.At("spring.config.activate.on-cloud-platform").Text(); platform != "" {
		actual := r.strongest("spring.main.cloud-platform").Text()
		if actual == "" {
			actual = "none"
		}
		if Relaxed(platform) != Relaxed(actual) {
			return false, nil
		}
	}
	condition := document.At("spring.config.activate.on-profile")
	if legacy := document.At("spring.profiles"); condition == nil && len(legacy.Items()) > 0 {
		condition = legacy
	}
	expressions := condition.strings()
	active := len(expressions) == 0
	for _, expression := range expressions {
		holds, err := matchProfiles(expression, func(profile string) bool {
			r.inactive[profile] = true
			return r.isActive(profile)
		})
		if err != nil {
			return false, fmt.Errorf("%s: %w", condition.Origin.Place(), err)
		}
		active = active || holds && r.profilesKnown
	}
	return active, nil
}

var profileToken = regexp.MustCompile(`[()&|!]|[^()&|!\s]+`)

var errProfileExpression = errors.New(`malformed profile expression; write it like "prod & (eu | !test)"`)

// matchProfiles evaluates an expression such as "prod & !test".
func matchProfiles(expression string, active func(string) bool) (bool, error) {
	p := profileParser{tokens: profileToken.FindAllString(expression, -1), active: active}
	holds := p.expression(0)
	if p.malformed || len(p.tokens) > 0 {
		return false, errProfileExpression
	}
	return holds, nil
}

type profileParser struct {
	tokens    []string
	active    func(string) bool
	malformed bool
}

func (p *profileParser) accept(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

// expression takes one kind of operator only, since Spring refuses to mix them without parentheses.
func (p *profileParser) expression(depth int) bool {
	holds := p.operand(depth)
	if len(p.tokens) > 0 && p.tokens[0] == "&" {
		for p.accept("&") {
			holds = p.operand(depth) && holds
		}
		return holds
	}
	for p.accept("|") {
		holds = p.operand(depth) || holds
	}
	return holds
}

func (p *profileParser) operand(depth int) bool {
	switch {
	case depth > MaxDepth || len(p.tokens) == 0 || strings.Contains("&|)", p.tokens[0]):
		p.malformed, p.tokens = true, nil
		return false
	case p.accept("!"):
		return !p.operand(depth + 1)
	case p.accept("("):
		holds := p.expression(depth + 1)
		p.malformed = !p.accept(")") || p.malformed
		return holds
	}
	name := p.tokens[0]
	p.tokens = p.tokens[1:]
	return p.active(name)
}
