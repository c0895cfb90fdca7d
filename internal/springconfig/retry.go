package springconfig

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/properties"
)

// Retry is the gateway's Retry filter, which has nothing to do with resilience4j.retry.
type Retry struct {
	// Known is false when an argument can't be read, or the route has a second Retry filter.
	Known bool
	// Retries don't count the first attempt.
	Retries  Setting[int]
	Statuses Setting[[]int]
	// Series holds 5 for SERVER_ERROR.
	Series              Setting[[]int]
	Methods, Exceptions Setting[[]string]
	// FirstBackoff is zero without back-off, and MaxBackoff without a cap.
	FirstBackoff, MaxBackoff time.Duration
	Factor                   int
	// Timeout ends the retries, and zero is no limit.
	Timeout time.Duration
	// Position is the filter's index in Route.Filters. A lower one than a guard's is outside that guard.
	Position int
	Origin   Origin
}

// RetriesStatus reports whether an answer is retried, given one of the Methods.
func (r Retry) RetriesStatus(status int) bool {
	return slices.Contains(r.Statuses.Value, status) || slices.Contains(r.Series.Value, status/100)
}

// RetriesOutcome reports whether an exception is retried, given one of the Methods.
func (r Retry) RetriesOutcome(outcome Outcome) bool {
	// Unlike a breaker, the filter also looks at an exception's direct cause.
	return exceptions[outcome].listedIn(r.Exceptions.Value) == yes ||
		outcome == ResponseTimedOut && slices.Contains(r.Exceptions.Value, gatewayTimeout)
}

// TotalBackoff is the time spent between all the attempts, leaving jitter aside.
func (r Retry) TotalBackoff() time.Duration {
	var total float64
	wait, ceiling := float64(r.FirstBackoff), float64(cmp.Or(r.MaxBackoff, longest))
	for left := r.Retries.Value; left > 0 && wait > 0; left-- {
		if wait >= ceiling || r.Factor == 1 {
			return clamp(total + min(wait, ceiling)*float64(left))
		}
		total, wait = total+wait, wait*float64(r.Factor)
	}
	return clamp(total)
}

// TimeForAttempts is how long a guard's call lasts when every attempt inside it runs into the response
// timeout. It is zero if the route has no response timeout.
func (r Route) TimeForAttempts(g Guard) (total time.Duration, attempts int) {
	timeout, retry := r.ResponseTimeout.Value, r.Retry
	if timeout == 0 || retry == nil || !retry.Known || retry.Position < g.Position || !retry.RetriesOutcome(ResponseTimedOut) {
		return timeout, 1
	}
	attempts = retry.Retries.Value + 1
	total = clamp(float64(timeout)*float64(attempts) + float64(retry.TotalBackoff()))
	if retry.Timeout > 0 {
		total = min(total, retry.Timeout+timeout)
	}
	return total, attempts
}

var (
	retryKeys   = []string{"retries", "statuses", "series", "methods", "exceptions", "backoff", "jitter", "timeout", "routeId", "cacheBody"}
	backoffKeys = []string{"firstBackoff", "maxBackoff", "factor", "basedOnPreviousValue"}
)

func (c *Config) bindRetry(filter Definition) Retry {
	args := filter.args
	retry := Retry{Known: true, Origin: filter.Origin}
	read := func(f field, fallback bound) Setting[bound] {
		setting, ok := c.bind(args.At(f.key), f)
		if !ok {
			return byDefault(fallback)
		}
		retry.Known = retry.Known && setting.Known
		return setting
	}
	list := func(key string, fallback ...string) Setting[[]string] {
		setting := read(field{key: key, kind: listKind}, bound{list: fallback})
		return properties.WithValue(setting, setting.Value.list)
	}
	codes := func(key, example string, parse func(string) (int, bool), fallback ...string) Setting[[]int] {
		texts := list(key, fallback...)
		setting := properties.WithValue(texts, []int(nil))
		for _, text := range texts.Value {
			if code, ok := parse(text); ok {
				setting.Value = append(setting.Value, code)
			} else if texts.Known {
				c.reject(args.At(key), "the Retry filter's "+key+" takes names such as "+example+", and no numbers", args.At(key).Line(example))
				retry.Known = false
			}
		}
		return setting
	}

	retries := read(field{key: "retries", kind: intKind, least: 1}, bound{number: 3})
	retry.Retries = properties.WithValue(retries, int(retries.Value.number))
	retry.Series = codes("series", "SERVER_ERROR", parseSeries, "SERVER_ERROR")
	retry.Statuses = codes("statuses", "BAD_GATEWAY", func(text string) (int, bool) {
		code, _, ok := parseStatus(text)
		// Unlike a breaker's statusCodes, these are bound as an enum, which takes no numbers.
		return code, ok && (c.MVC || !properties.AllDigits(text))
	})
	retry.Methods = c.bindMethods(list("methods", "GET"), args.Child("methods"))
	retry.Exceptions = list("exceptions", ioException, gatewayTimeout)
	retry.Timeout = read(field{key: "timeout", kind: durationKind}, bound{}).Value.duration
	if backoff := args.Child("backoff"); len(backoff.All()) > 0 {
		retry.FirstBackoff = read(field{key: "backoff.firstBackoff", kind: durationKind}, bound{duration: 5 * time.Millisecond}).Value.duration
		retry.MaxBackoff = read(field{key: "backoff.maxBackoff", kind: durationKind}, bound{}).Value.duration
		retry.Factor = int(read(field{key: "backoff.factor", kind: intKind}, bound{number: 2}).Value.number)
		c.ignoreStrays(backoff, backoffKeys, func(*properties.Node) string { return "# backoff takes " + strings.Join(backoffKeys, ", ") })
	}
	c.ignoreStrays(args, retryKeys, func(stray *properties.Node) string {
		if slices.ContainsFunc(backoffKeys, func(key string) bool { return properties.Relaxed(key) == stray.ID }) {
			return `# indent it under "backoff:"`
		}
		return "# the filter takes " + strings.Join(retryKeys[:8], ", ")
	})
	return retry
}

// bindMethods leaves out the methods that no request has. Boot 3 takes "get" for another method than GET.
func (c *Config) bindMethods(written Setting[[]string], n *properties.Node) Setting[[]string] {
	if !written.Known {
		return written
	}
	methods := properties.WithValue(written, []string(nil))
	for _, method := range written.Value {
		upper := strings.ToUpper(method)
		if method != upper && c.Release.train <= train2025_0 {
			c.ignore(n, "methods are matched in upper case only, so one written otherwise is never retried", "# write GET, POST and so on")
			continue
		}
		methods.Value = append(methods.Value, upper)
	}
	return methods
}
