package attribution

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/reports/record"
)

// errorPage reports whether the app's error handling surely wrote the response. A servlet container
// also draws Spring's page for errors that never were an exception in the dispatcher.
func (c call) errorPage() bool {
	if c.Watched && !c.Route.Opaque {
		return c.Threw
	}
	return c.Threw || c.Request.Status >= http.StatusBadRequest && isSpringsPage(c.Request.Body)
}

func isSpringsPage(body string) bool {
	return hasFields(body, "path", "status", "timestamp") && (hasFields(body, "requestId") || hasFields(body, "error")) ||
		hasFields(body, "instance", "status", "title") || strings.Contains(body, "Whitelabel Error Page")
}

func hasFields(body string, names ...string) bool {
	for _, name := range names {
		if !gjson.Get(body, name).Exists() {
			return false
		}
	}
	return true
}

// afterFallingBack names the writer of a response to a call that was handed to a fallback, which may be
// missing, refuse the request or throw. Without the probe's word only the status tells: Spring answers
// those with a 4xx or a 500.
func (c call) afterFallingBack() record.Source {
	switch status := c.Request.Status; {
	case c.errorPage():
		return record.FromGateway
	case c.Watched || status < http.StatusBadRequest || status > http.StatusInternalServerError:
		return record.FromFallback
	}
	return record.FromUnknown
}
