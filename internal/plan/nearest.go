package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var (
	quotedValue = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	numberValue = regexp.MustCompile(`\d+(\.\d+)?`)
)

// Nearest returns the example that reads most like a text, whatever names and numbers the
// two hold, or "" when there are no examples.
func Nearest(text string, examples []string) string {
	wanted := shape(text)
	nearest, least := "", 0
	for i, example := range examples {
		if d := levenshtein.ComputeDistance(wanted, shape(example)); i == 0 || d < least {
			nearest, least = example, d
		}
	}
	return nearest
}

func shape(sentence string) string {
	sentence = quotedValue.ReplaceAllString(sentence, `""`)
	return clip(strings.ToLower(numberValue.ReplaceAllString(sentence, "0")))
}

// resembles reports whether a word could be a slip of the fingers for another. The shorter
// the word, the fewer slips it can take and still be recognised.
func resembles(typed, intended string) bool {
	a, b := []rune(strings.ToLower(typed)), []rune(strings.ToLower(intended))
	d := distance(typed, intended)
	slices.Sort(a)
	slices.Sort(b)
	swapped := d == 2 && slices.Equal(a, b)
	return d <= min(len(b)/4, 2) || swapped && len(b) > 2
}

func distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}
