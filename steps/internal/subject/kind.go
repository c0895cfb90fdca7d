package subject

import (
	"slices"

	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/reports/record"
)

// kind is all that differs between kinds of app.
type kind struct {
	// routesFirst says that a route takes a request which an endpoint matches too.
	routesFirst bool
	// hiddenFilters says that only a request shows what a route does.
	hiddenFilters bool
	// dropsCalls says that a call ends when its client leaves, so that the app is idle once its mocks are.
	dropsCalls bool
	signs      attribution.Signs
}

func kindOf(name probe.Kind) kind {
	switch name {
	case probe.WebFluxGateway:
		return kind{dropsCalls: true, signs: slices.Concat(gatewaySigns, clientSigns)}
	case probe.WebMVCGateway:
		return kind{routesFirst: true, hiddenFilters: true, signs: slices.Concat(gatewaySigns, clientSigns)}
	case probe.Service:
	}
	return kind{signs: clientSigns}
}

var gatewaySigns = slices.Concat(
	anyOf(record.ByUpstream, "CircuitBreakerStatusCodeException"),
	anyOf(record.ByResponseTimeout, "Response took longer than timeout"),
	anyOf(record.ByLoadBalancer, "gateway.support.NotFoundException", "Unable to find instance for"),
)

// clientSigns are the exceptions of Resilience4j and of the HTTP clients. A client's own timeout is told
// first, since it may have a TimeoutException for its cause.
var clientSigns = slices.Concat(
	anyOf(record.ByGateway, emptyBodyRace),
	anyOf(record.ByConnectionFault, "ConnectTimeoutException", "Connect timed out"),
	anyOf(record.ByResponseTimeout, "SocketTimeoutException", "HttpTimeoutException", "ReadTimeoutException"),
	attribution.Signs{{Texts: []string{"ResourceAccessException", "TimeoutException"}, Ender: record.ByResponseTimeout}},
	anyOf(record.ByTimeLimiter, "java.util.concurrent.TimeoutException"),
	anyOf(record.ByOpenBreaker, "CallNotPermittedException"),
	anyOf(record.ByBulkhead, "BulkheadFullException"),
	anyOf(record.ByRateLimiter, "RequestNotPermitted"),
	anyOf(record.ByLoadBalancer, "does not contain an instance for the service", "No instances available for", "Service Instance cannot be null"),
	anyOf(record.ByUpstream, "feign.FeignException$", "feign.FeignException: [", "feign.RetryableException: [",
		"HttpServerErrorException", "HttpClientErrorException", "UnknownHttpStatusCodeException", "WebClientResponseException$"),
	anyOf(record.ByConnectionFault, "PrematureCloseException", "AbortedException", "java.net.", "java.io.", "io.netty.",
		"ResourceAccessException", "feign.RetryableException", "WebClientRequestException"),
)

func anyOf(ender record.Ender, texts ...string) attribution.Signs {
	signs := make(attribution.Signs, len(texts))
	for i, text := range texts {
		signs[i] = attribution.Sign{Texts: []string{text}, Ender: ender}
	}
	return signs
}
