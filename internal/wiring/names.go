package wiring

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// DefaultMocks gives a harness file with one mock for each address that the routes go to.
func DefaultMocks(config *springconfig.Config) *harness.File {
	file := &harness.File{Mocks: map[string]harness.Mock{}}
	seen := map[string]bool{}
	// Balanced services go first, since they cannot be renamed as freely.
	for _, balanced := range []bool{true, false} {
		for _, route := range config.Routes {
			if uri := route.URI.Value; isBalanced(uri) == balanced && !seen[uri] {
				seen[uri] = true
				AddMock(file, uri, nameFromRoutes(config.Routes, uri))
			}
		}
	}
	return file
}

// nameFromRoutes gives the words with which the ids of a URI's routes all start, or else the first id.
func nameFromRoutes(routes []springconfig.Route, uri string) string {
	var first, shared []string
	for _, route := range routes {
		if route.Unnamed || route.URI.Value != uri {
			continue
		}
		words := slices.DeleteFunc(notInName.Split(strings.ToLower(route.ID), -1), func(word string) bool { return word == "" || word == "route" })
		if first == nil {
			first, shared = words, words
		}
		for len(shared) > len(words) || !slices.Equal(shared, words[:len(shared)]) {
			shared = shared[:len(shared)-1]
		}
	}
	return cmp.Or(strings.Join(shared, "-"), strings.Join(first, "-"))
}

var unsetURI = regexp.MustCompile(`^(\w+://)?\$\{([\w.-]+)\}(?::(?:\d+|\$\{([\w.-]+)\}))?(/.*)?$`)

// AddMock makes sure that something stands in for a URI, and returns its name. A new mock is named
// after the host, or after the hint if the host says nothing. The name is empty for what is no address.
func AddMock(file *harness.File, uri, hint string) string {
	if match := unsetURI.FindStringSubmatch(uri); match != nil {
		return addMockForPlaceholder(file, match[1], match[2], match[3], hint)
	}
	address, err := harness.Address(uri)
	if err != nil {
		return ""
	}
	if name, ok := file.StandsFor(uri); ok && (slices.Contains(file.Mocks[name].Addresses, address) || slices.Contains(file.Services[name].Addresses, address)) {
		return name
	}
	host := harness.Host(uri)
	if _, err := netip.ParseAddr(host); err == nil || harness.IsLocal(host) || host == "host.docker.internal" {
		host = cmp.Or(hint, "port-"+address[strings.LastIndex(address, ":")+1:])
	} else if !isBalanced(uri) {
		host, _, _ = strings.Cut(genericLabel.ReplaceAllString(strings.ToLower(host), ""), ".")
	}
	name := FreeName(file, host)
	file.Mocks[name] = harness.Mock{Addresses: slices.Compact([]string{"lb://" + strings.ToLower(name), address})}
	return name
}

func addMockForPlaceholder(file *harness.File, scheme, variable, portVariable, hint string) string {
	for name, mock := range file.Mocks {
		if _, ok := mock.Properties[variable]; ok {
			return name
		}
	}
	name := FreeName(file, cmp.Or(addressWord.ReplaceAllString(strings.ToLower(variable), ""), hint))
	properties := map[string]string{variable: "{host}"}
	switch {
	case scheme == "":
		properties[variable] = "{url}"
	case isBalanced(scheme):
		properties[variable] = name
	case portVariable != "":
		properties[portVariable] = "{port}"
	}
	file.Mocks[name] = harness.Mock{Addresses: []string{"lb://" + strings.ToLower(name)}, Properties: properties}
	return name
}

var (
	genericLabel = regexp.MustCompile(`^(www|api)\.`)
	addressWord  = regexp.MustCompile(`(^|[._-])(base[._-]?)?(url|uri|host|address|endpoint)$`)
	notInName    = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// FreeName makes a valid name, which the file does not use yet, from any text.
func FreeName(file *harness.File, text string) string {
	const longest = 40
	text = notInName.ReplaceAllString(text, "-")
	base := cmp.Or(strings.Trim(text[:min(len(text), longest)], "-"), "upstream")
	taken := slices.Concat(file.MockNames(), file.ServiceNames(), []string{harness.Gateway, harness.Registry, "localhost"})
	name := base
	for n := 2; slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
