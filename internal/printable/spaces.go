package printable

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/runenames"
)

// OddSpaces names the first character of a line that only looks like a space, to follow an error. It is empty if there is none.
func OddSpaces(line string) string {
	for _, r := range line {
		if r != ' ' && unicode.Is(unicode.Zs, r) || r == '\u200b' {
			return fmt.Sprintf("; this line has the character %U (%s), so write a plain space in its place", r, strings.ToLower(runenames.Name(r)))
		}
	}
	return ""
}
