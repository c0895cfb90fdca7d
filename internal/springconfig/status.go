package springconfig

import (
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/breakertest/breakertest/internal/properties"
)

// statusByName has the names of Spring's HttpStatus, most of which are the standard reason phrases.
var statusByName = sync.OnceValue(func() map[string]int {
	names := map[string]int{
		"movedtemporarily": 302, "payloadtoolarge": 413, "contenttoolarge": 413, "uritoolong": 414, "iamateapot": 418,
		"insufficientspaceonresource": 419, "methodfailure": 420, "destinationlocked": 421, "unprocessablecontent": 422,
		"bandwidthlimitexceeded": 509, "checkpoint": 103,
	}
	for code := 100; code < 600; code++ {
		if text := http.StatusText(code); text != "" {
			names[properties.Relaxed(text)] = code
		}
	}
	return names
})

// parseStatus reads a number or a name. A number that HttpStatus lacks isn't standard.
func parseStatus(text string) (code int, standard, ok bool) {
	if code, err := strconv.Atoi(text); err == nil {
		return code, http.StatusText(code) != "" || code == 509, true
	}
	code, ok = statusByName()[properties.Relaxed(text)]
	return code, ok, ok
}

// parseSeries gives 5 for SERVER_ERROR.
func parseSeries(text string) (int, bool) {
	for i, name := range strings.Fields("informational successful redirection clienterror servererror") {
		if properties.Relaxed(text) == name {
			return i + 1, true
		}
	}
	return 0, false
}
