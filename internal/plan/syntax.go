package plan

import (
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/breakertest/breakertest/internal/printable"
)

func readLines(disk fs.FS, name string) ([]string, error) {
	file, err := disk.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return splitText(name, file)
}

func splitText(name string, file io.Reader) ([]string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	if len(text) > MaxFileBytes || len(lines) > MaxFileLines {
		return nil, fmt.Errorf("%s: a feature file may have at most %d MiB and %d lines; split it", name, MaxFileBytes>>20, MaxFileLines)
	}
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, problemAt(name, i+1, "this is not UTF-8 text; save the file as UTF-8")
		}
		if len(line) > MaxLineBytes {
			return nil, problemAt(name, i+1, "a line may have at most %d bytes; break it up", MaxLineBytes)
		}
	}
	return lines, nil
}

func parseGherkin(name string, lines []string) (*messages.Feature, error) {
	builder := gherkin.NewAstBuilder((&messages.Incrementing{}).NewId)
	parser := gherkin.NewParser(builder)
	// Later errors are mostly echoes of the first.
	parser.StopAtFirstError(true)
	scanner := gherkin.NewScanner(strings.NewReader(strings.Join(lines, "\n")))
	if err := parser.Parse(scanner, gherkin.NewMatcher(gherkin.DialectsBuiltin())); err != nil {
		return nil, explainSyntax(name, lines, err)
	}
	feature := builder.GetGherkinDocument().Feature
	if feature == nil {
		return nil, problemAt(name, 1, `this file has no "Feature:"; write one, or delete the file`)
	}
	return feature, nil
}

// The parser gives its position only as text.
var parserError = regexp.MustCompile(`\((\d+):\d+\): (.*)`)

func explainSyntax(name string, lines []string, err error) error {
	match := parserError.FindStringSubmatch(err.Error())
	if match == nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	number, _ := strconv.Atoi(match[1])
	number = min(number, len(lines))
	complaint, line := match[2], strings.TrimSpace(lines[number-1])
	expected, _, _ := strings.Cut(complaint, ", got '")
	atEnd := strings.HasPrefix(complaint, "unexpected end of file")

	switch {
	case strings.HasPrefix(complaint, "inconsistent cell count"):
		return problemAt(name, number, `this row and the table's first row differ in their number of cells; end each cell with |, and write a | inside one as \|`)
	case strings.HasPrefix(complaint, "A tag may not"):
		return problemAt(name, number, "a tag cannot hold a space; start each tag with @, and put what it marks on the next line")
	case strings.HasPrefix(complaint, "Language not supported"):
		return problemAt(name, number, `Gherkin has no such language; use a code such as "en", "de" or "zh-CN"`)
	case atEnd && strings.Contains(expected, "#DocStringSeparator"):
		for number > 1 && !isDocStringFence(lines[number-1]) {
			number--
		}
		return problemAt(name, number, `this doc string is never closed; end it with a line of its own that repeats its opening quotes`)
	case atEnd:
		return problemAt(name, number, "the file ends where a Feature or a Scenario should follow; add one, or delete the last tags")
	}
	problem := fmt.Sprintf("%q is not Gherkin here", clip(line))
	if keyword := intendedKeyword(line, dialectOf(lines)); keyword != "" && !strings.HasPrefix(plainSpaces(line), keyword) {
		return problemAt(name, number, "%s; did you mean %q?", problem, strings.TrimSpace(keyword))
	}
	if odd := printable.OddSpaces(lines[number-1]); odd != "" {
		return problemAt(name, number, "%s%s", problem, odd)
	}
	return problemAt(name, number, "%s; expected %s", problem, expectedInWords(expected))
}

func expectedInWords(tokens string) string {
	var words []string
	for _, token := range [][2]string{
		{"#FeatureLine", `"Feature:"`},
		{"#StepLine", "a step (Given, When, Then, And)"},
		{"#DocStringSeparator", `a doc string in """`},
		{"#ExamplesLine", `"Examples:"`},
		{"#ScenarioLine", `"Scenario:"`},
	} {
		if strings.Contains(tokens, token[0]) {
			words = append(words, token[1])
		}
	}
	return strings.Join(append(words, "or a comment that starts with #"), ", ")
}

var languageHeader = regexp.MustCompile(`^\s*#\s*language\s*:\s*(\S+)`)

// dialectOf finds the language of a file that did not parse.
func dialectOf(lines []string) *gherkin.Dialect {
	for _, line := range lines {
		if match := languageHeader.FindStringSubmatch(line); match != nil {
			if dialect := gherkin.DialectsBuiltin().GetDialect(match[1]); dialect != nil {
				return dialect
			}
		}
	}
	return gherkin.DialectsBuiltin().GetDialect(gherkin.DefaultDialect)
}

func isDocStringFence(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, gherkin.DocstringSeparator) || strings.HasPrefix(line, gherkin.DocstringAlternativeSeparator)
}

var quotedOrSpaces = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\p{Zs}\t\x{200B}]+`)

// plainSpaces makes each run of spaces outside quotes one plain space, as a reader sees it.
func plainSpaces(text string) string {
	return strings.TrimSpace(quotedOrSpaces.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return " "
	}))
}

func clip(text string) string {
	const most = 80
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}
