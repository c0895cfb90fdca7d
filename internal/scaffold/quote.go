package scaffold

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

var (
	plainYAML = regexp.MustCompile(`^(--)?[\w/.]([\w/.:*@-]*[\w/*])?$`)
)

// yamlText writes a project's text so that the harness file reads it back unchanged.
func yamlText(text string) string {
	if plainYAML.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

func yamlList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = yamlText(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// jsonText is a claim as YAML, of which JSON is a part.
func jsonText(value json.RawMessage) string { return strings.ReplaceAll(string(value), "${", "$${") }

func gherkinText(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(oneLine(text)) + `"`
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
