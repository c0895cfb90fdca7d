package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/properties"
	"github.com/breakertest/breakertest/internal/wiring"
)

var (
	webURL = regexp.MustCompile(`^(?i:https?|wss?|lb)://[^\s,]+$`)
	// serviceURL may be meant for a load-balanced client, which takes the host for a service's name.
	serviceURL = regexp.MustCompile(`^http://([A-Za-z][A-Za-z0-9-]*)(/|$)`)
	// notCalled marks the key or the line of an address that is shown or compared, and never dialled.
	notCalled     = regexp.MustCompile(`(?i)origin|\bcors|licen[sc]e|terms-?of|xmlns|namespace|redirect|front-?end|swagger|setType\(`)
	otherLoopback = strings.NewReplacer("//localhost:", "//127.0.0.1:", "//127.0.0.1:", "//localhost:")
	// namingHost is one whose URLs are mere names.
	namingHost = regexp.MustCompile(`(?i)(^|\.)(w3|apache|xml|xmlsoap|springframework|springdoc|json-schema|opensource)\.org$`)
)

// addUpstream makes sure that something stands in for a URL, and gives its name, or none for what is no address.
func (d *draft) addUpstream(url, hint string) string {
	if name, ok := d.StandsFor(url); ok {
		// The mock of the host's name needs an https address, to have a certificate for it.
		address, _ := harness.Address(url)
		if mock, isMock := d.Mocks[name]; isMock && strings.HasPrefix(address, "https:") && !slices.Contains(mock.Addresses, address) {
			mock.Addresses = append(mock.Addresses, address)
			d.Mocks[name] = mock
		}
		return name
	}
	// Both spellings are one socket, which can have only one stand-in.
	if name, ok := d.StandsFor(otherLoopback.Replace(url)); ok && d.Mocks[name].Addresses != nil {
		mock := d.Mocks[name]
		address, _ := harness.Address(url)
		mock.Addresses = append(mock.Addresses, address)
		d.Mocks[name] = mock
		return name
	}
	if match := serviceURL.FindStringSubmatch(url); match != nil && !harness.IsLocal(match[1]) {
		url = "lb://" + match[1]
	}
	return wiring.AddMock(d.File, url, hint)
}

// isElsewhere is false for the app's own address, and for a URL that is only a name.
func (d *draft) isElsewhere(url string) bool {
	address, _ := harness.Address(url)
	host := harness.Host(url)
	own := harness.IsLocal(host) && strings.HasSuffix(address, ":"+cmp.Or(d.value("server.port"), "8080"))
	return !own && !namingHost.MatchString(host)
}

var (
	// routeAddress finds the argument of uri(...) in the WebFlux DSLs, and of uri, http and lb in WebMVC's.
	routeAddress = regexp.MustCompile(`\b(uri|https?|lb)\s*\(\s*(?:URI\.create\s*\(\s*)?("[^"\n]*"|[\w.]+)\s*\)`)
	routeCode    = []string{"RouteLocator", "gateway.server.mvc"}
)

func (d *draft) addRouteUpstreams() {
	for _, route := range d.config.Routes {
		if wiring.AddMock(d.File, route.URI.Value, "") == "" && route.Proxies() {
			d.toDo("The uri of route %q (%s) is no address that a mock could stand in for. Set what it needs under gateway.properties, and add a mock.", route.ID, route.Origin.Place())
		}
	}
	for _, u := range d.code.sources().with(routeCode...) {
		for _, match := range routeAddress.FindAllStringSubmatch(u.text, -1) {
			d.addRouteUpstream(u, match[1], match[2])
		}
	}
}

func (d *draft) addRouteUpstream(u unit, function, argument string) string {
	written := append(code{u}, d.code.sources()...).stringOf(argument)
	url := d.resolve(written)
	if function == "lb" {
		url = "lb://" + url
	}
	hint := ""
	if match := placeholder.FindStringSubmatch(written); match != nil {
		hint = nameFromKey(match[1])
	}
	return d.addUpstream(url, hint)
}

var (
	feignClient  = regexp.MustCompile(`@FeignClient\s*\(((?:"[^"]*"|[^)"])*)\)`)
	feignElement = regexp.MustCompile(`(?:^|,)\s*(?:(\w+)\s*=\s*)?((?:"[^"]*"|[^,"])+)`)
)

func (d *draft) addFeignUpstreams() {
	for _, u := range d.code {
		if u.feign != nil {
			d.addFeignUpstream(u.feign)
		}
		for _, client := range feignClient.FindAllStringSubmatch(u.text, -1) {
			elements := map[string]string{}
			for _, element := range feignElement.FindAllStringSubmatch(client[1], -1) {
				key := cmp.Or(element[1], "value")
				elements[key] = cmp.Or(elements[key], append(code{u}, d.code.sources()...).stringOf(element[2]))
			}
			d.addFeignUpstream(elements)
		}
	}
}

func (d *draft) addFeignUpstream(client map[string]string) {
	name := d.resolve(cmp.Or(client["name"], client["value"]))
	url := cmp.Or(d.resolve(client["url"]), d.value("spring.cloud.openfeign.client.config."+cmp.Or(client["contextId"], name)+".url"))
	switch {
	case url == "":
		url = "lb://" + strings.TrimPrefix(name, "http://")
	case !strings.Contains(url, "://") && !strings.HasPrefix(url, "${"):
		url = "http://" + url
	}
	d.addUpstream(url, name)
}

var (
	// literalURL needs a whole host, so it passes over "http://" + host and "http://host:" + port.
	literalURL = regexp.MustCompile(`"((?:lb|https?|wss?)://[\w.-]*\w(?::\d+)?)(?:"|[/?\x01][^"\n]*")`)
	// describing is code that names addresses to others, and calling is code that may dial them.
	describing = []string{"swagger", "Cors", "CrossOrigin"}
	calling    = []string{"RouteLocator", "RouterFunction", "WebClient", "RestClient", "RestTemplate", "HttpClient", "FeignClient"}
)

// literalURLs lists the whole URLs in the code that the app may call.
func (d *draft) literalURLs() []string {
	var urls []string
	sources := d.code.sources()
	for _, u := range d.code {
		if containsAny(u.text, describing...) && !containsAny(u.text, calling...) {
			continue
		}
		for line := range strings.Lines(u.text) {
			for _, at := range literalURL.FindAllStringSubmatchIndex(line, -1) {
				url := strings.Trim(line[at[0]:at[1]], `"`)
				url, _, _ = strings.Cut(url, "\x01") // The compiler's mark for what is appended.
				// A source tells more about an address than its class does.
				if !notCalled.MatchString(line[:at[0]]) && (!u.compiled || !sources.mentions(url)) && d.isElsewhere(url) {
					urls = append(urls, url)
				}
			}
		}
	}
	return urls
}

func (d *draft) addCodeUpstreams() {
	for _, url := range d.literalURLs() {
		d.addUpstream(literalURL.FindStringSubmatch(`"` + url + `"`)[1], "")
	}
}

// describeUpstreams leaves out the mocks with a comment, which have been described.
func (d *draft) describeUpstreams() {
	routes := map[string][]string{}
	for _, route := range d.config.Routes {
		if name, ok := d.StandsFor(route.URI.Value); ok {
			routes[name] = append(routes[name], route.ID)
		}
	}
	var lines []string
	for _, name := range d.MockNames() {
		mock := d.Mocks[name]
		standsFor := mock.Addresses[len(mock.Addresses)-1]
		if len(mock.Properties) > 0 {
			standsFor = "the address in " + strings.Join(slices.Sorted(maps.Keys(mock.Properties)), ", ")
		}
		if len(routes[name]) > 0 {
			standsFor += " (route " + strings.Join(routes[name], ", ") + ")"
		}
		if d.Comments[name] == "" {
			lines = append(lines, fmt.Sprintf("mock %s stands in for %s", name, standsFor))
		}
	}
	d.result.Found = append(lines, d.result.Found...)
	switch {
	case properties.IsTrue(d.value(d.config.Prefix + ".discovery.locator.enabled")):
		d.note("The discovery locator makes a route for each mock. To test a registered service that no route names, add it under mocks.")
	case len(lines) == 0:
		d.note("No upstream was found. If they are in a profile, name it with --profile. A run names each address that the %s dials and that has no mock.", d.Key())
	}
}
