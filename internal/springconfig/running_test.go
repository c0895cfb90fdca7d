package springconfig

import (
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/probe"
)

const customizedApp = `-- pom.xml --
<project/>
-- src/main/java/Breakers.java --
import org.springframework.cloud.circuitbreaker.resilience4j.ReactiveResilience4JCircuitBreakerFactory;
class Breakers { void customize() { factory.configureDefault(id -> null); } }
-- src/main/resources/application.yml --
spring.cloud.gateway.server.webflux.routes:
  - id: orders
    uri: http://orders:8080
    predicates: [Path=/orders/**]
    filters: [CircuitBreaker=orders]
    metadata: {response-timeout: 2000}
  - uri: lb://users
    predicates: ["Path=/users/**,/people/**"]
resilience4j.circuitbreaker:
  configs.default:
    sliding-window-size: 10
    failure-rate-threshold: 33.3
  instances.declared.sliding-window-size: 7
`

func runningSettings(name string) probe.Settings {
	return probe.Settings{
		Name: name, WindowType: CountBased, WindowSize: 100, MinimumCalls: 100, Probes: 10, FailureRate: float64(float32(33.3)),
		SlowCallRate: 100, SlowCallDuration: time.Minute, WaitInOpen: time.Minute, WritableStackTrace: true, TimeLimit: 4 * time.Second,
	}
}

func runningDefinition(name string, pairs ...string) []probe.Definition {
	d := probe.Definition{Name: name}
	for i := 0; i < len(pairs); i += 2 {
		d.Args = append(d.Args, probe.Arg{Key: pairs[i], Value: pairs[i+1]})
	}
	return []probe.Definition{d}
}

func runningGateway() probe.App {
	return probe.App{Kind: probe.WebFluxGateway, Routes: []probe.ProbedRoute{
		{
			ID: "java", URI: "lb://stock", Predicates: runningDefinition("Path", "patterns[0]", "/stock/**"),
			Filters: runningDefinition("CircuitBreaker", "name", "stock", "fallbackUri", "forward:/sorry", "statusCodes[0]", "500", "statusCodes[1]", "BAD_GATEWAY"),
		},
		{
			ID: "orders", URI: "http://127.0.0.1:40123", Predicates: runningDefinition("Path", "patterns[0]", "/orders/**"),
			Filters: runningDefinition("CircuitBreaker", "name", "orders"), Metadata: map[string]string{"response-timeout": "2000"},
		},
		{
			ID: "users-people", Unnamed: true, URI: "lb://users",
			Predicates: runningDefinition("Path", "patterns[0]", "/users/**", "patterns[1]", "/people/**", "matchTrailingSlash", "true"),
		},
	}}
}

func TestRoutesInForceKeepWhatTheFilesSay(t *testing.T) {
	files := load(t, customizedApp, Options{})
	c := files.InForce(runningGateway())

	java, orders, unnamed := c.Routes[0], c.Routes[1], c.Routes[2]
	equal(t, "the Java route's origin", java.Origin.Place(), RunningApp)
	equal(t, "its statuses", java.Breakers[0].StatusCodes.Value, []int{500, 502})
	equal(t, "its fallback", java.Breakers[0].Fallback, "forward:/sorry")
	equal(t, "the URI", orders.URI, files.Routes[0].URI)
	equal(t, "the filter's origin", orders.Breakers[0].Origin, files.Routes[0].Breakers[0].Origin)
	equal(t, "the timeout", orders.ResponseTimeout, files.Routes[0].ResponseTimeout)
	equal(t, "the unnamed route", []any{unnamed.ID, unnamed.Index}, []any{"users-people", 1})
	equal(t, "settings without a probe", c.Breaker("orders"), files.Breaker("orders"))
	equal(t, "unknowns without a probe", c.Unknowns, files.Unknowns)
	equal(t, "the files' routes", len(files.Routes), 2)
}

func TestSettingsInForceRememberTheFilesValue(t *testing.T) {
	app := runningGateway()
	app.Breakers, app.Defaults = []probe.Settings{runningSettings("orders")}, new(runningSettings(""))
	c := load(t, customizedApp, Options{}).InForce(app)

	b := *c.Routes[1].Breakers[0].Breaker
	equal(t, "an equal value's origin", b.FailureRate.Origin.String(), "src/main/resources/application.yml:12, inherited from configs.default")
	equal(t, "another value's origin", b.TimeLimit.Origin.String(), "the running app, see src/main/java/Breakers.java:2")
	equal(t, "a breaker that is yet to be made", c.Breaker("stock").WindowSize.Value, 100)
	equal(t, "one that the files declare", c.Breaker("declared").WindowSize.Value, 7)
	equal(t, "unknowns", len(c.Unknowns), 0)
	equal(t, "overrides", len(c.Overrides()), 2)
	equal(t, "the override", c.Overrides()[1].String(),
		`breaker "orders" runs with sliding-window-size 100, not the 10 of src/main/resources/application.yml:11; see src/main/java/Breakers.java:2`)
}

func TestBookingsInForceSettlePredicates(t *testing.T) {
	settings := runningSettings("orders")
	settings.Bookings = map[string]string{jdkTimeout: "ignored", ioException: "failure", prematureClose: "success"}
	var none *Config
	b := none.InForce(probe.App{Kind: probe.Service, Breakers: []probe.Settings{settings}}).Breaker("orders")
	for outcome, want := range map[Outcome]Booking{
		TimeLimiterFired: BookedIgnored, Refused: BookedFailure, Closed: BookedSuccess, Reset: BookedUnknown,
	} {
		equal(t, outcome.String(), b.Book(outcome), want)
	}
}

func TestOpaqueRouteKeepsTheFilesFilters(t *testing.T) {
	c := load(t, `spring.cloud.gateway.server.webmvc.routes:
  - {id: orders, uri: "lb://orders", predicates: [Path=/orders/**], filters: [CircuitBreaker=orders]}
`, Options{}).InForce(probe.App{Kind: probe.WebMVCGateway, Routes: []probe.ProbedRoute{{ID: "orders", Opaque: true}, {ID: "java", Opaque: true}}})
	equal(t, "the written route", []any{c.Routes[0].Opaque, c.Routes[0].Breakers[0].Name}, []any{false, "orders"})
	equal(t, "the Java route", []any{c.Routes[1].Opaque, c.Routes[1].URI.Known}, []any{true, false})
}

const serviceYAML = `resilience4j:
  circuitbreaker.instances:
    stock: {sliding-window-size: 100, wait-duration-in-open-state: 5s}
    idle: {sliding-window-size: 7}
  timelimiter.instances.stock.timeout-duration: 2s
`

func TestAServiceHasBreakersAndNoRoutes(t *testing.T) {
	stock := runningSettings("stock")
	stock.TimeLimit, stock.MaxConcurrentCalls, stock.BulkheadWait = 0, 3, time.Second
	files := load(t, serviceYAML, Options{})
	c := files.InForce(probe.App{Kind: probe.Service, Servlet: true, Breakers: []probe.Settings{stock, runningSettings("Feign#find")}})

	b := c.Breaker("stock")
	equal(t, "the kind", []any{c.Probed(), c.MVC, len(c.Routes)}, []any{true, false, 0})
	equal(t, "the breakers", c.BreakerNames(), []string{"stock", "idle", "Feign#find"})
	equal(t, "a value that the app shares", b.WindowSize, files.Breaker("stock").WindowSize)
	equal(t, "a time limiter that no call passes", []any{b.TimeLimit.Known, b.TimeLimit.Value}, []any{true, time.Duration(0)})
	equal(t, "the bulkhead", []any{b.MaxConcurrentCalls.Value, b.BulkheadWait.Value}, []any{3, time.Second})
	equal(t, "a breaker that is yet to be made", c.Breaker("idle"), files.Breaker("idle"))
	equal(t, "a breaker from code", c.Breaker("Feign#find").TimeLimit.Value, 4*time.Second)
	var overridden []string
	for _, o := range c.Overrides() {
		overridden = append(overridden, o.Breaker+" "+o.Key+" "+o.InFiles.Value)
	}
	equal(t, "overrides", overridden, []string{"stock wait-duration-in-open-state 5s", "stock timeout-duration 2s"})
}

func TestALaterLookAtTheAppReplacesTheEarlier(t *testing.T) {
	files := load(t, customizedApp, Options{})
	first := runningGateway()
	first.Breakers = []probe.Settings{runningSettings("orders")}
	first.Routes = first.Routes[:1]
	again, once := files.InForce(first).InForce(runningGateway()), files.InForce(runningGateway())
	equal(t, "the routes", again.Routes, once.Routes)
	equal(t, "the breaker", again.Breaker("orders"), files.Breaker("orders"))
}

func TestWaitsInForce(t *testing.T) {
	growing, odd := runningSettings("growing"), runningSettings("odd")
	growing.BackoffMultiplier, growing.MaxWait, odd.OddWait = 3, time.Hour, true
	c := (*Config)(nil).InForce(probe.App{Kind: probe.Service, Breakers: []probe.Settings{growing, odd}})
	b := c.Breaker("growing")
	equal(t, "a growing wait", []any{b.ExponentialBackoff.Value, b.BackoffMultiplier.Value, b.MaxWait.Value}, []any{true, 3.0, time.Hour})
	equal(t, "whether a wait from a function is known", c.Breaker("odd").WaitInOpen.Known, false)
}
