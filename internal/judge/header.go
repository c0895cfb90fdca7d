package judge

import (
	"fmt"
	"iter"
	"strings"
)

func headerValues(lines, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(lines) {
			key, value, _ := strings.Cut(line, ":")
			if strings.EqualFold(key, name) && !yield(strings.TrimSpace(value)) {
				return
			}
		}
	}
}

func hasHeader(lines, name string, want *string) bool {
	for value := range headerValues(lines, name) {
		// A media type is the same whatever charset follows it.
		mediaType, _, _ := strings.Cut(value, ";")
		if want == nil || value == *want || strings.EqualFold(name, "Content-Type") && strings.EqualFold(strings.TrimSpace(mediaType), *want) {
			return true
		}
	}
	return false
}

func showHeader(lines, name string, mask Mask) string {
	for value := range headerValues(lines, name) {
		return fmt.Sprintf("header %s: %s", name, excerpt(mask.MaskedHeader(name, value)))
	}
	return "no header " + name
}

// HeaderValue is the first value of a header among header lines, or empty.
func HeaderValue(lines, name string) string {
	for value := range headerValues(lines, name) {
		return value
	}
	return ""
}
