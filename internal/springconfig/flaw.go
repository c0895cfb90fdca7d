package springconfig

import (
	"github.com/agnivade/levenshtein"

	"github.com/breakertest/breakertest/internal/properties"
)

// FlawKind is what Spring does with a flawed key.
type FlawKind int

const (
	// Rejected stops the application from starting.
	Rejected FlawKind = iota
	// Ignored has no effect.
	Ignored
	// Unitless is a duration whose number looks like seconds and is read as milliseconds.
	Unitless
	// NotMilliseconds is a timeout in route metadata that isn't a whole number.
	NotMilliseconds
	// WrongUnit is a timeout in seconds whose number looks like milliseconds.
	WrongUnit
)

// Flaw is a key that doesn't do what it seems to.
type Flaw struct {
	Kind   FlawKind
	Origin Origin
	// Message says what will happen. Fix holds the lines to write, and comments that start with "#".
	Message, Fix string
	// Harmless is set when the application most likely behaves as was meant all the same.
	Harmless bool
	// Fatal is set for a dead key that also stops the application from starting.
	Fatal bool
	// Starts is set for a rejected key that fails only the requests on its route.
	Starts bool
}

// flaw notes a flaw once, though a default filter or an anchor may bring it up many times.
func (c *Config) flaw(f Flaw) {
	if !c.noted[f] {
		c.noted[f] = true
		c.Flaws = append(c.Flaws, f)
	}
}

func (c *Config) reject(n *properties.Node, why, fix string) {
	c.flaw(Flaw{Kind: Rejected, Origin: n.Origin, Message: why + ", so the application won't start", Fix: fix})
}

func (c *Config) ignore(n *properties.Node, message, fix string) {
	c.flaw(Flaw{Kind: Ignored, Origin: n.Origin, Message: message, Fix: fix})
}

// Nearest finds the candidate that a word is most likely a misspelling of.
func Nearest(word string, candidates []string) (string, bool) {
	const longestWord = 100
	word = properties.Relaxed(word)
	best, bestDistance := "", min(len(word)/4, 3)+1
	for _, candidate := range candidates {
		id := properties.Relaxed(candidate)
		if len(word) > longestWord || max(len(id)-len(word), len(word)-len(id)) >= bestDistance {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, id); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}

// Misspelt finds the one part of a key in which it seems to have slipped from a declared key, or from one under that.
func Misspelt(key string, declared []string) (typed, meant string, slipped bool) {
	parts := properties.ParseKey(key)
	for _, candidate := range declared {
		theirs := properties.ParseKey(candidate)
		if len(theirs) > len(parts) {
			continue
		}
		var differing []int
		for i := range theirs {
			if theirs[i].ID != parts[i].ID {
				differing = append(differing, i)
			}
		}
		if len(differing) == 0 {
			return "", "", false
		}
		if i := differing[0]; len(differing) == 1 && !slipped {
			typed = parts[i].Spelling
			meant, slipped = Nearest(typed, []string{theirs[i].Spelling})
		}
	}
	return typed, meant, slipped
}
