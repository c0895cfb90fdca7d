package system

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/fixtures/stack"
)

const (
	// Spring prints the first for failures that it can explain, and the second with a stack trace.
	analysedFailure = "APPLICATION FAILED TO START"
	runFailed       = "Application run failed"

	quotedLines, quotedWidth = 15, 400
)

var (
	startedLine = regexp.MustCompile(`Started \S+ in [\d.,]+ seconds`)
	stackFrame  = regexp.MustCompile(`^\s+(at \S+\(.*\)|\.\.\. \d+ (more|common frames omitted))`)
	colourCode  = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

func readLog(program *stack.Program) string {
	log, _ := os.ReadFile(program.LogFile()) // Missing until a container's first output is fetched.
	return string(log)
}

func springStarted(log string) bool { return startedLine.MatchString(log) }

func springGaveUp(log string) bool {
	return strings.Contains(log, analysedFailure) || strings.Contains(log, runFailed)
}

// springReason picks from a log the lines that say why the app did not start.
func springReason(log string) []string {
	if _, analysis, ok := strings.Cut(log, analysedFailure); ok {
		lines := slices.DeleteFunc(proseLines(analysis), func(line string) bool { return strings.Trim(line, "*") == "" })
		return lines[:min(len(lines), quotedLines)]
	}
	if _, trace, ok := strings.Cut(log, runFailed); ok {
		return lastLines(trace) // The root cause comes last.
	}
	return lastLines(log)
}

func lastLines(log string) []string {
	lines := proseLines(log[max(0, len(log)-256<<10):])
	return lines[max(0, len(lines)-quotedLines):]
}

// proseLines leaves out blank lines and stack frames.
func proseLines(log string) []string {
	var lines []string
	for line := range strings.Lines(colourCode.ReplaceAllString(log, "")) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" && !stackFrame.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// quote makes lines of a log the end of an error message. Spring prints a value that it cannot
// use, so secrets are hidden, and before a line is cut short in the middle of one.
func quote(lines, secrets []string) string {
	if len(lines) == 0 {
		return ""
	}
	text := strings.Join(lines, "\n")
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	var quoted strings.Builder
	quoted.WriteString(". Its log says:")
	for line := range strings.SplitSeq(text, "\n") {
		if runes := []rune(line); len(runes) > quotedWidth {
			// Spring puts the cause at the end of a long message.
			line = string(runes[:quotedWidth/2]) + " … " + string(runes[len(runes)-quotedWidth/2:])
		}
		quoted.WriteString("\n    " + line)
	}
	return quoted.String()
}
