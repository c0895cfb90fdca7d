package springconfig

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/properties"
)

// Route is a gateway route with all that applies to it.
type Route struct {
	// ID is such as "routes[2]" for an Unnamed route, whose id the gateway makes up.
	ID      string
	Unnamed bool
	// Index is the route's position in RawRoutes, or -1 if only the running app has it.
	Index  int
	Order  int
	URI    Setting[string]
	Origin Origin
	// Filters are outermost first, with the default filters among them.
	Predicates, Filters []Definition
	// ResponseTimeout and ConnectTimeout come from the route's metadata or else from the HTTP client.
	// Zero means that none is set.
	ResponseTimeout, ConnectTimeout Duration
	// Breakers are outermost first.
	Breakers []Guard
	// Retry and RateLimiter are the outermost of their kind, or nil.
	Retry       *Retry
	RateLimiter *RateLimiter
	// RateLimiters are outermost first.
	RateLimiters []RateLimiter
	// Opaque is set when the filters are hidden in code, so that only a request shows which breakers it has.
	Opaque bool
}

// NettyConnectTimeout applies when no connect timeout is set.
const NettyConnectTimeout = 30 * time.Second

// Outcomes lists the exceptions that calls on a route can raise inside one of its guards.
func (r Route) Outcomes(g Guard) []Outcome {
	var outcomes []Outcome
	add := func(outcome Outcome, possible bool) {
		if possible {
			outcomes = append(outcomes, outcome)
		}
	}
	limit := g.Breaker.TimeLimit
	outlasts := func(timeout time.Duration) bool { return !limit.Known || limit.Value == 0 || timeout <= limit.Value }
	add(ListedStatus, len(g.StatusCodes.Value) > 0)
	add(TimeLimiterFired, !limit.Known || limit.Value > 0)
	add(ResponseTimedOut, r.ResponseTimeout.Value > 0 && outlasts(r.ResponseTimeout.Value))
	add(Refused, r.Proxies())
	add(ConnectTimedOut, r.Proxies() && outlasts(cmp.Or(r.ConnectTimeout.Value, NettyConnectTimeout)))
	add(Reset, r.Proxies())
	add(Closed, r.Proxies())
	add(NoInstance, strings.HasPrefix(r.URI.Value, "lb:"))
	add(BulkheadFull, g.Breaker.MaxConcurrentCalls.Value > 0)
	return outcomes
}

// Proxies reports whether the route calls another server.
func (r Route) Proxies() bool {
	return !strings.HasPrefix(r.URI.Value, "forward:") && !strings.HasPrefix(r.URI.Value, "no:")
}

func (c *Config) routeNodes() []*properties.Node {
	gateway := c.Root.At(c.Prefix)
	routes := gateway.Child("routes").Items()
	if c.MVC {
		routes = append(routes, gateway.Child("routesmap").All()...)
	}
	return routes
}

func (c *Config) bindRoutes() error {
	gateway := c.Root.At(c.Prefix)
	c.bindClientTimeouts(gateway)
	if list := gateway.Child("routes"); list != nil && list.Value == nil && !list.IsList() {
		c.ignore(list, "routes is not a list, so the gateway has no routes", `# start each route with "- id:"`)
	} else {
		c.items(list)
	}
	var defaults []Definition
	if !c.MVC {
		defaults = c.bindDefinitions(gateway.Child("defaultfilters"))
	}
	size := len(defaults)
	for i := range defaults {
		defaults[i].Default = true
		for _, arg := range defaults[i].Args {
			size += 1 + strings.Count(arg.Value, ",")
		}
	}
	nodes := c.routeNodes()
	if len(nodes)*size > properties.MaxKeys {
		return fmt.Errorf("%s: the default filters of %d routes are past the limit of %d keys", defaults[0].Origin.Place(), len(nodes), properties.MaxKeys)
	}
	// Default filters are checked even when every route comes from elsewhere.
	breakers := map[string]*Breaker{}
	c.Defaults = Route{Filters: defaults, ResponseTimeout: c.ResponseTimeout, ConnectTimeout: c.ConnectTimeout}
	c.bindFilters(&c.Defaults, breakers)
	for i, n := range nodes {
		if n.Value != nil {
			c.Unknowns = append(c.Unknowns, Unknown{What: "a route written as one line of text", Origin: n.Origin})
			continue
		}
		if enabled, ok := properties.ParseBool(n.Child("enabled").Text()); ok && !enabled && c.Release.train >= train2025_0 {
			continue
		}
		route := c.bindRoute(i, n, defaults)
		c.bindFilters(&route, breakers)
		c.Routes = append(c.Routes, route)
	}
	slices.SortStableFunc(c.Routes, func(a, b Route) int { return cmp.Compare(a.Order, b.Order) })
	for i, route := range slices.Backward(c.Routes) {
		c.routeIndex[route.ID] = i
	}
	return nil
}

func (c *Config) bindClientTimeouts(gateway *properties.Node) {
	response, connect := gateway.At("httpclient.response-timeout"), gateway.At("httpclient.connect-timeout")
	connectField := field{key: "connect-timeout", kind: intKind}
	if c.MVC {
		// The WebMVC gateway uses Boot's own HTTP client, whose keys moved in Boot 4.
		client := c.Root.At("spring.http.client")
		if clients := c.Root.At("spring.http.clients"); clients != nil && c.Release.train >= train2025_1 {
			client = clients
		}
		response, connect, connectField.kind = client.At("read-timeout"), client.At("connect-timeout"), durationKind
	}
	c.ResponseTimeout = byDefault(time.Duration(0)).Doubted(c.remoteDoubt())
	c.ConnectTimeout = c.ResponseTimeout
	if setting, ok := c.bind(response, field{key: "response-timeout", kind: durationKind, least: math.Inf(-1), plausible: shortestLikelyTimeout}); ok {
		c.ResponseTimeout = properties.WithValue(setting, max(setting.Value.duration, 0))
	}
	if setting, ok := c.bind(connect, connectField); ok {
		c.ConnectTimeout = properties.WithValue(setting, setting.Value.duration+time.Duration(setting.Value.number)*time.Millisecond)
	}
}

// withoutScheme leaves out what may hold a password.
var withoutScheme = regexp.MustCompile(`^(//)?[\w.-]+(:\d+)?(/[^:@?]*)?$`)

var routeKeys = []string{"id", "uri", "predicates", "filters", "metadata", "order", "enabled"}

func (c *Config) bindRoute(index int, n *properties.Node, defaults []Definition) Route {
	route := Route{ID: n.Child("id").Text(), Index: index, Origin: n.Origin}
	if route.ID == "" && !n.IsIndex() {
		route.ID = n.Name()
	} else if route.ID == "" {
		route.ID, route.Unnamed = fmt.Sprintf("routes[%d]", index), true
	}
	if uri := n.Child("uri"); uri.Text() != "" {
		route.URI = properties.WithValue(uri.Value.Setting, uri.Text())
		if route.URI.Known && withoutScheme.MatchString(uri.Text()) {
			c.flaw(Flaw{
				Kind: Rejected, Origin: uri.Origin, Fix: uri.Line("http://" + strings.TrimPrefix(uri.Text(), "//")),
				Message: "the uri of route " + route.ID + " has no scheme, so the application won't start, or answers each request on it with an empty 200",
			})
		}
	} else {
		route.URI.Origin = Origin{File: n.Origin.File, Line: n.Origin.Line, Doubt: "missing"}
		c.reject(n, "route "+route.ID+" has no uri", n.LineBelow("uri", "lb://service-name"))
	}
	if order, ok := c.bind(n.Child("order"), field{key: "order", kind: intKind, least: math.MinInt32}); ok {
		route.Order = int(order.Value.number)
	}
	route.Predicates = c.bindDefinitions(n.Child("predicates"))
	for _, predicate := range route.Predicates {
		if predicate.Shortcut && predicate.Known && !strings.Contains(predicate.node.Text(), "=") {
			c.reject(predicate.node, "a predicate must have the form Name=value", "# write it as one entry of a list, such as Path=/a/**,/b/**")
		}
	}
	if len(n.Child("predicates").All()) == 0 && len(route.Predicates) == 0 {
		c.reject(n, "route "+route.ID+" has no predicates", n.LineBelow("predicates[0]", "Path=/**"))
	}
	route.Filters = interleave(defaults, c.bindDefinitions(n.Child("filters")))
	route.ResponseTimeout, route.ConnectTimeout = c.ResponseTimeout, c.ConnectTimeout
	if !c.MVC {
		c.bindMetadata(&route, n.Child("metadata"))
	}
	c.ignoreStrays(n, routeKeys, func(stray *properties.Node) string {
		if stray.ID == "responsetimeout" || stray.ID == "connecttimeout" {
			return `# indent it under "metadata:", in milliseconds`
		}
		return "# a route takes " + strings.Join(routeKeys[:6], ", ")
	})
	return route
}

// bindMetadata reads a route's own timeouts. Metadata is a plain map, so their spelling isn't relaxed
// and their values aren't durations.
func (c *Config) bindMetadata(route *Route, metadata *properties.Node) {
	for i, timeout := range []*Duration{&route.ResponseTimeout, &route.ConnectTimeout} {
		key := []string{"response-timeout", "connect-timeout"}[i]
		n := metadata.At(key)
		if c.ignoreShape(n, false) || n.Text() == "" {
			continue
		}
		if !slices.Contains(n.Names, key) {
			c.ignore(n, fmt.Sprintf("metadata keys must be spelt exactly, so %s sets no timeout", n.Spelling), "# rename it to "+key)
			continue
		}
		milliseconds, err := strconv.ParseInt(n.Value.Value, 10, 64)
		if number, ok := parseFloat(n.Text()); ok && n.Value.Number {
			milliseconds, err = int64(clamp(number*1e6)/time.Millisecond), nil
		}
		own := properties.WithValue(n.Value.Setting, max(clamp(float64(milliseconds)*1e6), 0))
		switch {
		case !own.Known:
		case err != nil:
			c.notMilliseconds(n, key, *timeout)
			if key == "response-timeout" {
				continue
			}
			own = own.Doubted("invalid")
		case milliseconds == 0 && key == "response-timeout":
			c.flaw(Flaw{Kind: NotMilliseconds, Origin: n.Origin, Fix: n.Line("-1"),
				Message: "a response-timeout of 0 doesn't switch the timeout off: it ends every call at once"})
			own = own.Doubted("zero ends every call")
		case own.Value > 0 && own.Value < shortestLikelyTimeout && key == "response-timeout":
			c.flaw(Flaw{Kind: Unitless, Origin: n.Origin, Fix: n.Line(fmt.Sprint(milliseconds * 1000)),
				Message: fmt.Sprintf("%s in metadata is in milliseconds, so %s means %s, not %[2]s seconds", key, n.Text(), FormatDuration(own.Value))})
		}
		*timeout = own
	}
}

func (c *Config) notMilliseconds(n *properties.Node, key string, global Duration) {
	meant, ok := parseDuration(n.Text())
	if d, err := time.ParseDuration(n.Text()); !ok && err == nil {
		meant, ok = d, true
	}
	if !ok || n.Value.Origin.Secret {
		meant = 5 * time.Second
	}
	effect := "it is dropped without a word, and the route has no response timeout"
	switch {
	case key == "connect-timeout":
		effect = "every request on the route fails with a NumberFormatException"
	case global.Value > 0:
		effect = "it is dropped without a word, and the global " + FormatDuration(global.Value) + " applies"
	case !global.Known:
		effect = "it is dropped without a word"
	}
	c.flaw(Flaw{
		Kind: NotMilliseconds, Origin: n.Origin, Fix: n.Line(fmt.Sprint(meant.Milliseconds())),
		Message: fmt.Sprintf("%s in metadata must be whole milliseconds, not %s: %s", key, n.Quoted(), effect),
	})
}
