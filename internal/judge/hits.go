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
func Received(count int64, bound Bound) Finding {
	return That(bound.Holds(float64(count)), "requests received: "+bound.String(), Plural(count, "request"))
}

// ReceivedRequest judges whether every hit had a method and path. A path with no query matches any
// query, and either may be written without its percent escapes.
func ReceivedRequest(hits Hits, method, path string, mask Mask) Finding {
	return everyHit(hits, method+" "+path, func(hit record.Hit) bool {
		got := hit.Path
		if !strings.Contains(path, "?") {
			got, _, _ = strings.Cut(got, "?")
		}
		plain, _ := url.PathUnescape(got)
		return hit.Method == method && (got == path || plain == path)
	}, func(hit record.Hit) string { return hit.Method + " " + mask.Masked(hit.Path) })
}

// ReceivedHeader judges whether every hit had a header. A nil want accepts any value.
func ReceivedHeader(hits Hits, name string, want *string, mask Mask) Finding {
	expected := "header " + name
	if want != nil {
		expected += ": " + excerpt(mask.MaskedHeader(name, *want))
	}
	return everyHit(hits, expected, func(hit record.Hit) bool { return hasHeader(hit.Header, name, want) },
		func(hit record.Hit) string { return showHeader(hit.Header, name, mask) })
}

// ReceivedBody judges whether every hit had a text in its body, of which a hit keeps kept bytes.
func ReceivedBody(hits Hits, text string, kept int, mask Mask) Finding {
	certain := false
	f := everyHit(hits, "a body containing "+excerpt(mask.Masked(text)), func(hit record.Hit) bool {
		found := strings.Contains(hit.Body, text)
		certain = certain || !found && len(hit.Body) < kept
		return found
	}, func(hit record.Hit) string { return "body " + excerpt(mask.Masked(hit.Body)) })
	if f.Verdict == record.Failed && f.Cause == "" && !certain {
		return f.Undecided(cutBodyDoubt)
	}
	return f
}

// Paths describes the hits by their methods and paths.
func Paths(hits Hits) string {
	var paths descriptions
	for hit := range hits {
		bare, _, _ := strings.Cut(hit.Path, "?")
		paths.add(hit.Method + " " + bare)
	}
	if text := paths.String(); text != "" {
		return "only (" + text + ")"
	}
	return "none"
}

func everyHit(hits Hits, expected string, holds func(record.Hit) bool, show func(record.Hit) string) Finding {
	var total, held int64
	var others descriptions
	for hit := range hits {
		total++
		if holds(hit) {
			held++
		} else {
			others.add(show(hit))
		}
	}
	expected += " on every request received"
	if total == 0 {
		return nothingToJudge(expected, "it received no request")
	}
	observed := fmt.Sprintf("%d of %s had it", held, Plural(total, "request"))
	if held < total {
		observed = fmt.Sprintf("%d of %s did not: %s", total-held, Plural(total, "request"), &others)
	}
	return That(held == total, expected, observed)
}
