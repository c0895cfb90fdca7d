package subject

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/reports/record"
)

// emptyBodyRace is how the JDK's HTTP client fails when a streamed body ends before it has begun to read it.
const emptyBodyRace = `"this.bodySubscriber" is null`

// EmptyBodyDefect is what a user must know of a gateway that StreamsEmptyBody.
const EmptyBodyDefect = "This gateway passes on a request without a body as an empty stream, on which the JDK's HTTP client now and then fails (" +
	emptyBodyRace + "), in production too. Upgrade Spring Cloud; 2025.0 no longer does so."

// StreamsEmptyBody reports whether a hit shows that the app is open to that race.
func (s *Subject) StreamsEmptyBody(hit record.Hit) bool {
	return s.kind.hiddenFilters && hit.Body == "" && strings.Contains(hit.Header, "Transfer-Encoding: chunked\n")
}

// Defect explains an event that tells of a bug inside the app, which strikes whatever the mocks do. For any other it is empty.
func Defect(event record.BreakerEvent) string {
	if !strings.Contains(event.Error, emptyBodyRace) {
		return ""
	}
	return "A call failed inside the app, whatever the mocks did. " + EmptyBodyDefect
}

// UnservedFallback explains the error page of a request that fell back to a path where nothing took it. For any other it is empty.
func UnservedFallback(way *attribution.Way, method string, r *record.Request) string {
	fallback := fmt.Sprintf("of route %q", way.ID)
	if len(way.FallbackPaths) > 0 {
		fallback = way.FallbackPaths[0]
	}
	switch fellBack := way.Fallback && r.Source == record.FromGateway && r.EndedBy != record.ByGateway && r.EndedBy != record.ByUnknown; {
	case fellBack && r.Status == http.StatusMethodNotAllowed:
		return fmt.Sprintf("The fallback %s does not take a %s, and a forward keeps the request's method; map it for %[2]s too.", fallback, method)
	case fellBack && r.Status == http.StatusNotFound:
		return fmt.Sprintf("Nothing takes a %s at the fallback %s; map that path for it.", method, fallback)
	}
	return ""
}
