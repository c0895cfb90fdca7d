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
	// answerWords are what people guess for the commonest step of all.
	answerWords = regexp.MustCompile(`^"" (?:returns|responds|replies|fails|answers) (?:with )?(?:status )?`)
)

// Nearest returns the example that reads most like a text, whatever names and numbers the
// two hold, or "" when there are no examples.
func Nearest(text string, examples []string) string {
	wanted := shape(text)
	nearest, least := "", 0
	for i, example := range examples {
		other := shape(example)
		// Shared words outweigh length, or a short example would be nearest to everything.
		if d := levenshtein.ComputeDistance(wanted, other) - 3*sharedLetters(wanted, other); i == 0 || d < least {
			nearest, least = example, d
		}
	}
	return nearest
}

func shape(sentence string) string {
	sentence = quotedValue.ReplaceAllString(sentence, `""`)
	return answerWords.ReplaceAllString(clip(strings.ToLower(numberValue.ReplaceAllString(sentence, "0"))), `"" answers `)
}

// sharedLetters adds up the lengths of the words that two sentences have in common.
func sharedLetters(a, b string) (letters int) {
	others := strings.Fields(b)
	for _, word := range slices.Compact(slices.Sorted(strings.FieldsSeq(a))) {
		if slices.Contains(others, word) {
			letters += len(word)
		}
	}
	return letters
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
