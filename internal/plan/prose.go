package plan

import (
	"slices"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/breakertest/breakertest/internal/printable"
)

// Gherkin takes any line that it does not know, below a title and above the first step, for
// a description. So a misspelt "Given" loses a step, and a misspelt "Scenario:" loses all of
// its steps. This file tells such lines from prose: prose ends in a full stop, steps do not.

// checkProse looks through the description that follows the title at a location. Below
// Feature and Rule, where no step belongs, prose is given more benefit of the doubt.
func (c *compiler) checkProse(title *messages.Location, description string, stepsBelong bool) {
	lines := strings.Split(description, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	for i, line := range lines {
		remedy := c.swallowed(lines, i, stepsBelong)
		if remedy == "" {
			continue
		}
		// Comments are not part of a description, so its lines cannot just be counted.
		below := slices.IndexFunc(c.lines[title.Line:], func(l string) bool { return strings.TrimSpace(l) == line })
		c.refuse(title.Line+int64(below)+1, "%q would be read as a description and never run; %s%s", clip(line), remedy, printable.OddSpaces(c.lines[int(title.Line)+below]))
		return
	}
}

// swallowed gives the remedy for a line that was meant to run, and "" for prose.
func (c *compiler) swallowed(lines []string, i int, stepsBelong bool) string {
	line := lines[i]
	if line == "" {
		return ""
	}
	orProse := "; if it is prose, end it with a full stop"
	if endsSentence(line) {
		orProse = "; if it is prose, reword it"
	}
	keyword := intendedKeyword(line, c.dialect)
	isTitle := strings.HasSuffix(keyword, ":")
	_, afterKeyword, _ := strings.Cut(line, " ")
	defined := c.defined != nil && (c.defined(line) || c.defined(strings.TrimSpace(afterKeyword)))

	switch {
	case isTitle && (stepsBelong && strings.Contains(line, ":") && unfinished(lines, i) || c.stepFollows(lines, i)):
		return `did you mean "` + keyword + `"?`
	case isTitle:
		return ""
	case !stepsBelong && (defined || c.startsStep(line) && unfinished(lines, i) && c.stepFollows(lines, i)):
		return `put it below a "` + c.dialect.ScenarioKeywords()[len(c.dialect.ScenarioKeywords())-1] + `:" line` + orProse
	case !stepsBelong:
		return ""
	case keyword != "" && (defined || unfinished(lines, i)):
		return `a step starts with exactly "` + strings.TrimSpace(keyword) + `", after plain spaces, and comes before any Examples` + orProse
	case defined:
		return "start it with Given, When, Then or And" + orProse
	case strings.HasPrefix(line, gherkin.DocstringSeparator):
		return "a doc string belongs below a step, so check the keyword of the line above"
	}
	return ""
}

func (c *compiler) startsStep(line string) bool {
	return !endsSentence(line) && slices.ContainsFunc(c.dialect.StepKeywords(), func(keyword string) bool {
		return keyword != "* " && strings.HasPrefix(line, keyword)
	})
}

func (c *compiler) stepFollows(lines []string, i int) bool {
	next := slices.IndexFunc(lines[i+1:], func(line string) bool { return line != "" })
	return next >= 0 && c.startsStep(lines[i+1+next])
}

// unfinished reports whether no full stop comes between a line and its paragraph's end.
func unfinished(lines []string, i int) bool {
	for ; i < len(lines) && lines[i] != ""; i++ {
		if endsSentence(lines[i]) {
			return false
		}
	}
	return true
}

func endsSentence(line string) bool {
	line = strings.TrimRight(line, `)"'`)
	return strings.TrimRight(line, ".!?。") != line
}

// intendedKeyword returns the keyword that a line starts with or nearly does, with its colon
// or trailing space, or "".
func intendedKeyword(line string, dialect *gherkin.Dialect) string {
	words := strings.Fields(strings.NewReplacer(":", " ", "：", " ").Replace(clip(line)))
	titles := slices.Concat(dialect.ScenarioOutlineKeywords(), dialect.ExamplesKeywords(), dialect.ScenarioKeywords(),
		dialect.BackgroundKeywords(), dialect.FeatureKeywords(), dialect.RuleKeywords())
	best, bestDistance, bestLength := "", 0, 0
	for i, keyword := range slices.Concat(titles, dialect.StepKeywords()) {
		bare := strings.TrimSpace(keyword)
		length := len(strings.Fields(bare))
		if len(words) < length || bare == "*" {
			continue
		}
		start := strings.Join(words[:length], " ")
		if !resembles(start, bare) || isEverydayWord(start) {
			continue
		}
		if i < len(titles) {
			keyword += ":"
		}
		if d := distance(start, bare); length > bestLength || length == bestLength && d < bestDistance {
			best, bestDistance, bestLength = keyword, d, length
		}
	}
	return best
}

// isEverydayWord knows the English words that are one slip away from a step keyword.
func isEverydayWord(word string) bool {
	return slices.Contains([]string{"the", "they", "them", "than", "ten", "thin", "give", "gives"}, strings.ToLower(word))
}
