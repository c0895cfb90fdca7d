package harness

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var errAddress = errors.New("is not an address such as lb://orders or http://orders:8080")

// Address reduces a route's URI to the upstream that it names, so that all spellings of one
// upstream are equal: lb://name, or http(s)://host:port. The gateway ignores a URI's path.
func Address(uri string) (string, error) {
	uri = strings.ToLower(strings.TrimSpace(uri))
	// lb:ws://name is a balanced route with a scheme of its own.
	inner, balanced := strings.CutPrefix(uri, "lb:")
	if balanced && !strings.HasPrefix(inner, "//") {
		uri = inner
	}
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Hostname() == "" {
		return "", errAddress
	}
	switch {
	case balanced:
		return discoveryAddress(parsed.Hostname()), nil
	case parsed.Scheme == "http", parsed.Scheme == "ws":
		return "http://" + net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "80")), nil
	case parsed.Scheme == "https", parsed.Scheme == "wss":
		return "https://" + net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "443")), nil
	}
	return "", errAddress
}

var (
	errServiceAddress = errors.New("is not an address such as lb://orders, http://orders:8080 or db.example:5432")
	hostAndPort       = regexp.MustCompile(`^(?:[a-z][a-z0-9+:-]*://(?:[^/]*@)?)?([\w.-]+|\[[\da-f:.]+\]):(\d{1,5})(?:[/?;].*)?$`)
)

// serviceAddress also takes what speaks no HTTP, as host:port with any scheme or none.
func serviceAddress(text string) (string, error) {
	if address, err := Address(text); err == nil {
		return address, nil
	}
	match := hostAndPort.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return "", errServiceAddress
	}
	port, err := strconv.ParseUint(match[2], 10, 16)
	if err != nil || port == 0 {
		return "", errServiceAddress
	}
	return "tcp://" + match[1] + ":" + strconv.FormatUint(port, 10), nil
}

// Host is a URI's host or service name as it is written, or empty.
func Host(uri string) string {
	_, rest, _ := strings.Cut(strings.TrimSpace(uri), "://")
	parsed, err := url.Parse("//" + rest)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

func discoveryAddress(name string) string { return "lb://" + strings.ToLower(name) }

// Expand replaces {host}, {port} and {url} with where a mock or service listens.
func Expand(text, host string, port int) string {
	number := strconv.Itoa(port)
	return strings.NewReplacer(
		// Spring's own placeholders of the same names stay as they are.
		"${host}", "${host}", "${port}", "${port}", "${url}", "${url}",
		"{host}", host, "{port}", number, "{url}", "http://"+net.JoinHostPort(host, number),
	).Replace(text)
}

// IsLocal reports whether a host is this machine by its very name. It looks nothing up.
func IsLocal(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().IsLoopback()
	}
	return strings.EqualFold(host, "localhost")
}
