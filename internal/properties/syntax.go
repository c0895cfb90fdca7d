package properties

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var yamlError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

var remedies = []struct{ cause, remedy string }{
	{"mapping values are not allowed", `put each key on a line of its own, line it up with its siblings, and quote a value that holds ": "`},
	{"tab character", "indent with spaces"},
	{"cannot start any token", "indent with spaces, not tabs, and quote a value that starts with @, % or `"},
	{"did not find expected key", "line this key up with its siblings"},
	{"did not find expected '-'", "line this item up with the rest of its list"},
	{"could not find expected ':'", `write "key: value", with a space after the colon`},
	{"unexpected end of stream", "close the quote"},
	{"did not find expected ','", "close the bracket, or quote the value"},
	{"expected alphabetic or numeric", "quote a value that starts with * or &"},
	{"unknown escape", "use single quotes, or double the backslash"},
}

// SyntaxError gives a YAML error its file, its line and a remedy. It never quotes the file, which may hold secrets.
func SyntaxError(file, text string, err error) error {
	line, cause := splitYAMLError(err)
	line = offendingLine(text, line, cause)
	if strings.HasPrefix(cause, "unknown anchor") {
		// The parser's message has the name, which is a password as often as it is an alias.
		cause = "an alias names no anchor; quote a value that starts with *"
	}
	for _, known := range remedies {
		if strings.Contains(cause, known.cause) {
			cause += "; " + known.remedy
			break
		}
	}
	return fmt.Errorf("%s:%d: broken YAML: %s", file, line, cause)
}

func splitYAMLError(err error) (line int, cause string) {
	match := yamlError.FindStringSubmatch(err.Error())
	if match == nil {
		return 1, err.Error()
	}
	line, _ = strconv.Atoi(match[1])
	return max(line, 1), match[2]
}

// offendingLine finds the first line by which the text fails with this cause. The parser's own line is
// often the start of the enclosing block, far above the mistake, or missing altogether.
func offendingLine(text string, reported int, cause string) int {
	const searchLimit = 256 << 10
	if len(text) > searchLimit {
		return reported
	}
	var ends []int
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	first := sort.Search(len(ends), func(i int) bool {
		return i+1 >= reported && failsWith(text[:ends[i]], cause)
	})
	if first == len(ends) {
		return reported
	}
	return first + 1
}

func failsWith(text, cause string) bool {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return false
		} else if err != nil {
			_, got := splitYAMLError(err)
			return got == cause
		}
	}
}
