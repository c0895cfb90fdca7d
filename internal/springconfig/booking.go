package springconfig

import (
	"regexp"
	"slices"

	"github.com/breakertest/breakertest/internal/properties"
)

// Booking is how a breaker counts a call.
type Booking int

// The ways in which a call is booked.
const (
	BookedUnknown Booking = iota
	BookedSuccess
	BookedFailure
	BookedIgnored
)

func (b Booking) String() string { return [...]string{"unknown", "success", "failure", "ignored"}[b] }

// Outcome is a way for a call to end in an exception.
type Outcome int

// The outcomes that the gateway itself raises.
const (
	// ListedStatus is an upstream status that the filter's statusCodes name.
	ListedStatus Outcome = iota
	TimeLimiterFired
	ResponseTimedOut
	Refused
	ConnectTimedOut
	// Reset and Closed end the connection before the response's headers.
	Reset
	Closed
	// NoInstance is an lb:// service with no instance.
	NoInstance
	BulkheadFull
)

type exception struct {
	outcome string
	// listAs is the class to put in record-exceptions.
	listAs string
	// is holds the exception's class and superclasses below Exception, and mayBe those that depend on timing or platform.
	is, mayBe []string
}

const (
	ioException      = "java.io.IOException"
	socketException  = "java.net.SocketException"
	connectException = "java.net.ConnectException"
	prematureClose   = "reactor.netty.http.client.PrematureCloseException"
	runtimeException = "java.lang.RuntimeException"
	nestedRuntime    = "org.springframework.core.NestedRuntimeException"
	errorResponse    = "org.springframework.web.ErrorResponseException"
	responseStatus   = "org.springframework.web.server.ResponseStatusException"
	httpStatusCode   = "org.springframework.web.client.HttpStatusCodeException"
	jdkTimeout       = "java.util.concurrent.TimeoutException"
	gatewayTimeout   = "org.springframework.cloud.gateway.support.TimeoutException"
	notFound         = "org.springframework.cloud.gateway.support.NotFoundException"
	bulkheadFull     = "io.github.resilience4j.bulkhead.BulkheadFullException"
	breakerFilter    = "org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory"
)

var exceptions = [...]exception{
	ListedStatus: {outcome: "a status in statusCodes", listAs: httpStatusCode, is: []string{
		breakerFilter + "$CircuitBreakerStatusCodeException", breakerFilter + ".CircuitBreakerStatusCodeException", httpStatusCode,
		"org.springframework.web.client.RestClientResponseException", "org.springframework.web.client.RestClientException",
		nestedRuntime, runtimeException,
	}},
	TimeLimiterFired: {outcome: "the time limiter firing", listAs: jdkTimeout, is: []string{jdkTimeout}},
	ResponseTimedOut: {outcome: "a response timeout", listAs: responseStatus, is: []string{responseStatus, errorResponse, nestedRuntime, runtimeException}},
	Refused:          {outcome: "a refused connection", listAs: ioException, is: []string{connectException, socketException, ioException}},
	ConnectTimedOut: {outcome: "a connect timeout", listAs: ioException, is: []string{
		"io.netty.channel.ConnectTimeoutException", connectException, socketException, ioException,
	}},
	Reset: {outcome: "a reset connection", listAs: ioException, is: []string{ioException}, mayBe: []string{
		socketException, prematureClose, "io.netty.channel.unix.Errors$NativeIoException",
	}},
	Closed:       {outcome: "a connection closed early", listAs: ioException, is: []string{prematureClose, ioException}},
	NoInstance:   {outcome: "a service with no instance", listAs: notFound, is: []string{notFound, responseStatus, errorResponse, nestedRuntime, runtimeException}},
	BulkheadFull: {outcome: "a full bulkhead", listAs: bulkheadFull, is: []string{bulkheadFull, runtimeException}},
}

func (o Outcome) String() string { return exceptions[o].outcome }

// Class is the exception to list so that the outcome is recorded.
func (o Outcome) Class() string { return exceptions[o].listAs }

type answer int

const (
	no answer = iota
	maybe
	yes
)

func (e exception) listedIn(classes []string) answer {
	result := no
	for _, class := range classes {
		if class == "java.lang.Exception" || class == "java.lang.Throwable" || slices.Contains(e.is, class) {
			return yes
		}
		if slices.Contains(e.mayBe, class) {
			result = maybe
		}
	}
	return result
}

// matches applies a list of classes or else a predicate, whose code can't be read.
func (e exception) matches(list Setting[[]string], predicate Setting[string]) answer {
	switch listed := e.listedIn(list.Value); {
	case !list.Known:
		return maybe
	case listed == no && (!predicate.Known || predicate.Value != ""):
		return maybe
	default:
		return listed
	}
}

// Book says how the breaker counts an outcome in a WebFlux gateway. The ignore list is asked first,
// and what neither list has is a success.
func (b Breaker) Book(outcome Outcome) Booking {
	e := exceptions[outcome]
	if booking, ok := b.sampled(e); ok {
		return booking
	}
	switch e.matches(b.IgnoreExceptions, b.IgnorePredicate) {
	case yes:
		return BookedIgnored
	case maybe:
		return BookedUnknown
	}
	if b.recordsEverything() {
		return BookedFailure
	}
	return [...]Booking{no: BookedSuccess, maybe: BookedUnknown, yes: BookedFailure}[e.matches(b.RecordExceptions, b.RecordPredicate)]
}

func (b Breaker) recordsEverything() bool {
	return b.RecordExceptions.Known && len(b.RecordExceptions.Value) == 0 && b.RecordPredicate.Known && b.RecordPredicate.Value == ""
}

// Book says how the guard's breaker counts a call that ends in an outcome.
func (g Guard) Book(outcome Outcome) Booking {
	b := g.Breaker
	// A blocking call raises other classes, which depend on the HTTP client in use.
	listsMatter := !b.countsEveryException()
	ownDoing := outcome == TimeLimiterFired || outcome == BulkheadFull || outcome == ListedStatus
	if !g.Known || g.blocking && listsMatter && outcome != TimeLimiterFired || g.Shielded && !ownDoing {
		return BookedUnknown
	}
	return b.Book(outcome)
}

// BookStatus says how the guard's breaker counts an upstream answer.
func (g Guard) BookStatus(status int) Booking {
	switch {
	case !g.StatusCodes.Known || g.Shielded && status >= 400:
		return BookedUnknown
	case slices.Contains(g.StatusCodes.Value, status):
		return g.Book(ListedStatus)
	}
	return BookedSuccess
}

var className = regexp.MustCompile(`^[\pL_$][\pL\d_$]*(\.[\pL_$][\pL\d_$]*)+$`)

// checkClasses rejects a list with an entry that can't be the full name of a class.
func (c *Config) checkClasses(n *properties.Node, list Setting[bound]) Setting[bound] {
	if !list.Known || !slices.ContainsFunc(list.Value.list, func(class string) bool { return !className.MatchString(class) }) {
		return list
	}
	c.reject(n, n.Label()+" takes the full names of classes", "# write each with its package and without quotes, as in "+ioException)
	return properties.WithValue(list, bound{}).Doubted("invalid")
}
