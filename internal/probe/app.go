package probe

import "time"

// Kind is the kind of subject that an app is.
type Kind string

// The kinds.
const (
	WebFluxGateway Kind = "webflux-gateway"
	WebMVCGateway  Kind = "webmvc-gateway"
	Service        Kind = "service"
)

// App is what is in force in a running app.
type App struct {
	Kind Kind
	// Servlet is set for an app that serves each request on a thread of its own.
	Servlet bool
	// Routes are a gateway's, in the order in which it tries them.
	Routes []ProbedRoute
	// Endpoints are the app's own controller methods and router functions, without Spring's.
	Endpoints []Endpoint
	// Breakers are those that exist now, and those that a WebFlux route, a customizer or an annotation names,
	// with the settings that their first call will give them. Any other shows only after its first call.
	Breakers []Settings
	// Defaults are what Spring Cloud's factory would give a breaker with no entry, if the app has that factory.
	Defaults *Settings
	// ResponseTimeout and ConnectTimeout are those of a WebFlux gateway's HTTP client, or zero.
	ResponseTimeout, ConnectTimeout time.Duration
}

// ProbedRoute is a gateway's route.
type ProbedRoute struct {
	// ID is the same at every start. A route that has none is Unnamed, and is called after its predicates.
	ID      string
	Unnamed bool
	// URI is empty where it is hidden in code, as on a WebMVC gateway.
	URI   string
	Order int
	// Predicates must all hold. Filters are outermost first, with the default filters among them.
	Predicates, Filters []Definition
	// Opaque is set when the filters cannot be read, so that only a request shows which breakers it has.
	Opaque   bool
	Metadata map[string]string
	// Fallbacks are the paths to which the breakers of an Opaque route forward.
	Fallbacks []string
}

// Body is JSON in the shape of one of the app's own classes, whose Type is such as List<Order>.
type Body struct{ Type, JSON string }

// Definition is a predicate or a filter in the expanded notation of Spring's config files.
type Definition struct {
	// Name is such as Path or CircuitBreaker. Code that has no such name gives its class's simple name.
	Name string
	// Args have keys such as patterns[0], fallbackUri and statusCodes[1].
	Args []Arg
}

// Arg is one argument of a Definition.
type Arg struct{ Key, Value string }

// Endpoint is a path that the app answers itself.
type Endpoint struct {
	// Pattern is such as /orders/{id}, with any context path. No Methods means all.
	Pattern string
	Methods []string
	// Handler is such as OrderController#find.
	Handler string
	Example Example
}

// Example is a request that an endpoint can bind, made up from the types of its parameters.
type Example struct {
	// Path is escaped, and has the query parameters that are required.
	Path   string
	Header map[string]string
	Body   string
}

// Settings are those of one name: its circuit breaker, time limiter and bulkhead.
type Settings struct {
	Name string
	// WindowType is COUNT_BASED or TIME_BASED.
	WindowType                       string
	WindowSize, MinimumCalls, Probes int
	FailureRate, SlowCallRate        float64
	SlowCallDuration                 time.Duration

	// WaitInOpen is the first wait, or its mean if RandomFactor is set. BackoffMultiplier is zero for a
	// wait that does not grow, and MaxWait for one with no cap. OddWait marks one that fits none of these.
	WaitInOpen, MaxWait             time.Duration
	BackoffMultiplier, RandomFactor float64
	OddWait                         bool
	AutomaticTransition             bool
	MaxWaitInHalfOpen               time.Duration
	WritableStackTrace              bool

	RecordExceptions, IgnoreExceptions []string
	// Bookings say how the breaker's own predicates count a sample of each exception class that the app
	// has: as "failure", "success" or "ignored". It is "unknown" where that depends on the status.
	Bookings map[string]string

	// TimeLimit is zero if calls pass no time limiter, and MaxConcurrentCalls if they pass no bulkhead.
	TimeLimit           time.Duration
	CancelRunningFuture bool
	MaxConcurrentCalls  int
	BulkheadWait        time.Duration
}
