package judge

import (
	"fmt"
	"iter"
	"net/url"
	"strings"

	"github.com/breakertest/breakertest/reports/record"
)

// Hits are the requests that a mock received from one traffic step.
type Hits = iter.Seq[record.Hit]

// Received judges how many requests a mock received.
func Received(hits Hits, bound Bound) Finding {
	var count int64
	for range hits {
		count++
	}
	return That(bound.Holds(float64(count)), "requests received: "+bound.String(), Plural(count, "request"))
}

// ReceivedRequest judges whether every hit had a method and path. A path with no query matches any
// query, and may be written without its percent escapes.
func ReceivedRequest(hits Hits, method, path string) Finding {
	return everyHit(hits, method+" "+path, func(hit record.Hit) (bool, string) {
		bare, _, _ := strings.Cut(hit.Path, "?")
		plain, _ := url.PathUnescape(bare)
		return hit.Method == method && (hit.Path == path || bare == path || plain == path), hit.Method + " " + hit.Path
	})
}

// ReceivedHeader judges whether every hit had a header. A nil want accepts any value.
func ReceivedHeader(hits Hits, name string, want *string) Finding {
	expected := "header " + name
	if want != nil {
		expected += ": " + excerpt(*want)
	}
	return everyHit(hits, expected, func(hit record.Hit) (bool, string) {
		return hasHeader(hit.Header, name, want), showHeader(hit.Header, name)
	})
}

// ReceivedBody judges whether every hit had a text in its body, of which a hit keeps kept bytes.
func ReceivedBody(hits Hits, text string, kept int) Finding {
	certain := false
	f := everyHit(hits, "a body containing "+excerpt(text), func(hit record.Hit) (bool, string) {
		found := strings.Contains(hit.Body, text)
		certain = certain || !found && len(hit.Body) < kept
		return found, "body " + excerpt(hit.Body)
	})
	if f.Verdict == record.Failed && f.Cause == "" && !certain {
		return f.Undecided(cutBodyDoubt)
	}
	return f
}

// Paths describes the hits by their methods and paths.
func Paths(hits Hits) string {
	var paths tally
	for hit := range hits {
		bare, _, _ := strings.Cut(hit.Path, "?")
		paths.add(hit.Method + " " + bare)
	}
	if text := paths.String(); text != "" {
		return "only (" + text + ")"
	}
	return "none"
}

func everyHit(hits Hits, expected string, test func(record.Hit) (holds bool, shown string)) Finding {
	var total, held int64
	var others tally
	for hit := range hits {
		total++
		if holds, shown := test(hit); holds {
			held++
		} else {
			others.add(shown)
		}
	}
	expected += " on every request received"
	if total == 0 {
		return nothingToJudge(expected, "it received no request")
	}
	observed := fmt.Sprintf("true of %d of %s", held, Plural(total, "request"))
	if held < total {
		observed += "; not of " + others.String()
	}
	return That(held == total, expected, observed)
}
