package springconfig

import (
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/probe"
)

const unnamedRoutes = `spring.cloud.gateway.server.webflux.routes:
  - {uri: "lb://reads", predicates: [Path=/a/**, Method=GET], filters: [CircuitBreaker=reads]}
  - {uri: "lb://writes", predicates: [Path=/a/**, Method=POST], filters: [CircuitBreaker=writes]}
  - {uri: "lb://twin-1", predicates: [Path=/twin]}
  - {uri: "lb://twin-2", predicates: [Path=/twin]}
  - {uri: "lb://disabled", predicates: [Path=/disabled], filters: [CircuitBreaker=disabled]}
`

func pathRoute(id, pattern string, more ...probe.Definition) probe.ProbedRoute {
	return probe.ProbedRoute{ID: id, Unnamed: true, URI: "lb://seen", Predicates: append(more, runningDefinition("Path", "patterns[0]", pattern)...)}
}

func uris(c *Config) map[string]string {
	all := map[string]string{}
	for _, route := range c.Routes {
		all[route.ID] = route.URI.Value
	}
	return all
}

func TestRoutesWithoutIDsAreMatchedByTheirPredicates(t *testing.T) {
	named := pathRoute("named", "/twin")
	named.Unnamed = false
	writes := pathRoute("a-post", "/a/**", runningDefinition("Method", "methods[0]", "POST")...)
	writes.Filters = runningDefinition("CircuitBreaker", "name", "writes")
	c := load(t, unnamedRoutes, Options{}).InForce(probe.App{Kind: probe.WebFluxGateway, Routes: []probe.ProbedRoute{
		named, pathRoute("a", "/a/**"), writes, pathRoute("a-get", "/a/**", runningDefinition("Method", "_genkey_0", "GET")...),
		pathRoute("twin", "/twin"), pathRoute("twin-2", "/twin"), pathRoute("twin-3", "/twin"),
	}})

	equal(t, "the URIs", uris(c), map[string]string{
		"named": "lb://seen", "a": "lb://seen", "a-post": "lb://writes", "a-get": "lb://reads",
		"twin": "lb://twin-1", "twin-2": "lb://twin-2", "twin-3": "lb://seen",
	})
	equal(t, "the line of a written route", c.Routes[2].Breakers[0].Origin.Line, 3)
	equal(t, "the place of one from code", []any{c.Routes[1].Index, c.Routes[1].Origin.Place()}, []any{-1, RunningApp})
	equal(t, "the breakers that are in force", c.BreakerNames(), []string{"writes"})
}

func TestRoutesThatDifferInTheCaseOfAPathAreKeptApart(t *testing.T) {
	c := load(t, `spring.cloud.gateway.server.webflux.routes:
  - {uri: "lb://lower", predicates: [Path=/a]}
  - {uri: "lb://upper", predicates: [Path=/A, Method=get]}
  - {uri: "lb://upper-any", predicates: [Path=/A]}
`, Options{}).InForce(probe.App{Kind: probe.WebFluxGateway, Routes: []probe.ProbedRoute{
		pathRoute("A", "/A"), pathRoute("a", "/a"), pathRoute("A-get", "/A", runningDefinition("Method", "methods[0]", "GET")...),
	}})
	equal(t, "the URIs", uris(c), map[string]string{"A": "lb://upper-any", "a": "lb://lower", "A-get": "lb://upper"})
}

func TestAnOpaqueRouteTakesWhatTheFilesKnowOfIt(t *testing.T) {
	hidden := func(route probe.ProbedRoute) probe.ProbedRoute {
		route.URI, route.Opaque = "", true
		return route
	}
	c := load(t, `spring.cloud.gateway.server.webmvc.routes:
  - {uri: "lb://orders", predicates: [Path=/orders/**], filters: [CircuitBreaker=orders]}
  - {id: bare, uri: "lb://bare", predicates: [Path=/bare]}
`, Options{}).InForce(probe.App{Kind: probe.WebMVCGateway, Routes: []probe.ProbedRoute{
		hidden(pathRoute("orders", "/orders/**")), hidden(pathRoute("stock", "/stock/**")), {ID: "bare", Opaque: true},
	}})

	orders, stock, bare := c.Routes[0], c.Routes[1], c.Routes[2]
	equal(t, "the kind", c.MVC, true)
	equal(t, "the written route", []any{orders.Opaque, orders.URI.Value, names(orders.Filters)}, []any{false, "lb://orders", "CircuitBreaker"})
	equal(t, "the route from code", []any{stock.Opaque, stock.URI.Known, len(stock.Breakers)}, []any{true, false, 0})
	equal(t, "its predicates", stock.Predicates[0].Values(), []string{"/stock/**"})
	equal(t, "a route whose predicates the app hides", bare.Predicates[0].Values(), []string{"/bare"})
}

func TestRoutesInCodeStayInDoubtWhileOneIsOpaque(t *testing.T) {
	files := load(t, `-- pom.xml --
<project/>
-- src/main/java/Routes.java --
import org.springframework.cloud.gateway.route.RouteLocator;
class Routes { @Bean RouteLocator routes(RouteLocatorBuilder builder) { return builder.routes().build(); } }
-- src/main/resources/application.yml --
server.port: 8080
`, Options{})
	equal(t, "the files' doubt", files.Java.Routes.File, "src/main/java/Routes.java")
	opaque := files.InForce(probe.App{Kind: probe.WebFluxGateway, Routes: []probe.ProbedRoute{{ID: "a", Opaque: true}}})
	equal(t, "with an opaque route", opaque.Java.Routes, files.Java.Routes)
	equal(t, "with none", files.InForce(runningGateway()).Java.Routes, Origin{})
}

func TestRatesAndTimeoutsOfARouteInForce(t *testing.T) {
	route := probe.ProbedRoute{
		ID: "orders", Filters: runningDefinition("RequestRateLimiter"), Metadata: map[string]string{"response-timeout": "500"},
	}
	c := load(t, `spring.cloud.gateway.server.webflux:
  httpclient.response-timeout: 3s
  routes:
    - id: orders
      uri: lb://orders
      metadata: {response-timeout: 2000}
      filters:
        - {name: RequestRateLimiter, args: {redis-rate-limiter.replenishRate: 5, redis-rate-limiter.burstCapacity: 9}}
`, Options{}).InForce(probe.App{Kind: probe.WebFluxGateway, ResponseTimeout: time.Second, Routes: []probe.ProbedRoute{route, {ID: "java"}}})

	equal(t, "a rate that the app hides", c.Routes[0].RateLimiter.ReplenishRate.Value, 5)
	equal(t, "the client's timeout on another route", c.Routes[1].ResponseTimeout.Value, time.Second)
	var overrides []string
	for _, o := range c.Overrides() {
		overrides = append(overrides, o.String())
	}
	equal(t, "overrides", overrides, []string{
		"the HTTP client runs with response-timeout 1s, not the 3s of application.yml:2",
		`route "orders" runs with response-timeout 500ms, not the 2s of application.yml:6`,
	})
}
