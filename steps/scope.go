package steps

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/breakertest/breakertest/steps/internal/runner"
)

const qualifier = `(?:for "([^"]+)"|(?:in|during) stage (\d+)|(?:in|over|across) the (whole) scenario)`

var (
	leadingQualifier  = regexp.MustCompile(`^` + qualifier + `,? `)
	trailingQualifier = regexp.MustCompile(`,? ` + qualifier + `(:?)$`)
)

// cutScope takes one qualifier of each kind off the start or the end of a step.
func cutScope(text string) (rest string, scope runner.Scope) {
	for {
		parts := leadingQualifier.FindStringSubmatch(text)
		if parts != nil {
			rest = text[len(parts[0]):]
		} else if parts = trailingQualifier.FindStringSubmatch(text); parts != nil {
			rest = strings.TrimSuffix(text, parts[0]) + parts[4]
		}
		switch {
		case parts == nil:
			return text, scope
		case parts[1] != "" && scope.Request == "":
			scope.Request = parts[1]
		case parts[2] != "" && scope.Stage == 0:
			if scope.Stage, _ = strconv.Atoi(parts[2]); scope.Stage == 0 {
				scope.Stage = -1
			}
		case parts[3] != "" && !scope.Whole:
			scope.Whole = true
		default:
			return text, scope
		}
		text = rest
	}
}

// checkScope makes sure that the step's qualifiers pick some requests.
func (w *words) checkScope() {
	scope, latest := w.Scope, w.needsTraffic()
	switch {
	case scope.Whole && scope.Stage != 0:
		w.refuse("a stage is one of the latest traffic step; speak of the stage or of the whole scenario")
	case scope.Whole && w.Intent.Background != nil:
		w.refuse(`the whole scenario is not over while background load runs; put "the load stops" first`)
	case len(w.Intent.InScope(scope)) == 0:
		w.refuse("log-ins are no part of the whole scenario's load, and no other request has been sent; leave that out to speak of the log-ins")
	case scope.Stage != 0 && len(latest.Stages) == 0:
		w.refuse("the latest traffic step has no stages; send it with: I send the mix in stages:")
	case scope.Stage < 0 || scope.Stage > len(latest.Stages):
		w.refuse("the latest traffic step has stages 1 to %d", len(latest.Stages))
	case scope.Request != "":
		w.needsRequest(scope.Request)
	}
}

func (w *words) needsRequest(name string) {
	const mostShown = 10
	var names []string
	for _, load := range w.Intent.InScope(w.Scope) {
		names = append(names, load.Requests()...)
	}
	// With no names, the traffic step has been refused already.
	if len(names) > 0 && !slices.Contains(names, name) {
		names = slices.Compact(names)
		w.refuse("the traffic that this step speaks of has no request %q; write one as that does: %s", name, strings.Join(names[:min(len(names), mostShown)], ", "))
	}
}
