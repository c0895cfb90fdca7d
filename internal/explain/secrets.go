package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// Any filter or predicate may carry a token, so values are shown only for those known not to.
var (
	harmless = []string{
		"Path", "Method", "Host", "Weight", "After", "Before", "Between", "RemoteAddr",
		"StripPrefix", "PrefixPath", "RewritePath", "SetPath", "SetStatus", "RequestSize",
		"RemoveRequestHeader", "RemoveResponseHeader", "RemoveRequestParameter", "DedupeResponseHeader",
	}
	// namedFirst have a harmless name as their first argument.
	namedFirst = []string{
		"Header", "Cookie", "Query",
		"AddRequestHeader", "SetRequestHeader", "AddResponseHeader", "SetResponseHeader", "AddRequestParameter",
	}
	filterName = regexp.MustCompile(`^[\w.-]+$`)
	queryValue = regexp.MustCompile(`([?&][\w.-]+=)[^&]*`)
)

// definition writes a predicate or a filter in shortcut form.
func definition(d springconfig.Definition) string {
	if !filterName.MatchString(d.Name) {
		return hidden
	}
	if len(d.Args) == 0 {
		return d.Name
	}
	var shown []string
	for i, arg := range d.Args {
		isName := d.Shortcut && i == 0 || slices.Contains([]string{"name", "header", "param"}, arg.Key)
		if !arg.Origin.Secret && (slices.Contains(harmless, d.Name) || slices.Contains(namedFirst, d.Name) && isName && filterName.MatchString(arg.Value)) {
			shown = append(shown, queryValue.ReplaceAllString(arg.Value, "${1}"+hidden))
		} else if !slices.Contains(shown, hidden) {
			shown = append(shown, hidden)
		}
	}
	return d.Name + "=" + strings.Join(shown, ",")
}

// address keeps the scheme, host and port of a URI, which is all that a route uses of it, or the path of a forward.
func address(uri string) string {
	scheme, rest, ok := strings.Cut(uri, "://")
	if !ok {
		path, _, _ := strings.Cut(uri, "?")
		return path
	}
	host, user := rest, ""
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		if strings.Contains(rest[:at], "?") {
			// There is no telling a "?" in a password from an "@" in a query.
			return scheme + "://" + hidden
		}
		host, user = rest[at+1:], hidden+"@"
	}
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	return scheme + "://" + user + host
}

func fallback(r springconfig.Route, g springconfig.Guard) string {
	if slices.ContainsFunc(r.Filters[g.Position].Args, func(arg springconfig.Property) bool { return arg.Origin.Secret }) && g.Fallback != "" {
		return hidden
	}
	return address(g.Fallback)
}
