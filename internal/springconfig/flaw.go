package springconfig

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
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
}

// flaw notes a flaw once, though a default filter or an anchor may bring it up many times.
func (c *Config) flaw(f Flaw) {
	if !c.noted[f] {
		c.noted[f] = true
		c.Flaws = append(c.Flaws, f)
	}
}

func (c *Config) reject(n *node, why, fix string) {
	c.flaw(Flaw{Kind: Rejected, Origin: n.origin, Message: why + ", so the application won't start", Fix: fix})
}

func (c *Config) ignore(n *node, message, fix string) {
	c.flaw(Flaw{Kind: Ignored, Origin: n.origin, Message: message, Fix: fix})
}

// quoted is a node's value for a message, unless it may be a secret.
func (n *node) quoted() string {
	const longestShown = 60
	if n.value == nil || n.value.Origin.Secret || len(n.value.Value) > longestShown {
		return "this value"
	}
	return strconv.Quote(n.value.Value)
}

// line writes the node's key with another value, in the syntax of its file.
func (n *node) line(content string) string {
	if strings.HasSuffix(n.origin.File, ".properties") {
		return n.key() + "=" + content
	}
	if n.isIndex() {
		return "- " + content
	}
	return fmt.Sprintf("%s: %s", n.spelling, content)
}

// Nearest finds the candidate that a word is most likely a misspelling of.
func Nearest(word string, candidates []string) (string, bool) {
	const longestWord = 100
	word = relaxed(word)
	best, bestDistance := "", min(len(word)/4, 3)+1
	for _, candidate := range candidates {
		id := relaxed(candidate)
		if len(word) > longestWord || max(len(id)-len(word), len(word)-len(id)) >= bestDistance {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, id); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}
