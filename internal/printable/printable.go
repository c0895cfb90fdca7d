// Package printable keeps users' text from steering a terminal.
package printable

import (
	"regexp"
	"strings"
	"unicode"
)

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Text drops colour codes, and replaces each control character other than a line break or a tab.
func Text(text string) string {
	text = strings.ReplaceAll(colourCode.ReplaceAllString(text, ""), "\r\n", "\n")
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
