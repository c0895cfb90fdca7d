package springconfig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/properties"
)

// Guard is a CircuitBreaker filter on a route.
type Guard struct {
	// Name is the route's id unless the filter gives one. Known is false if that can't be read.
	Name  string
	Known bool
	// Fallback is the fallbackUri, or empty.
	Fallback string
	// StatusCodes are the upstream statuses that raise an exception inside the breaker.
	StatusCodes        Setting[[]int]
	ResumeWithoutError bool
	// Shielded is set when another breaker lies inside this one, and may change what this one sees.
	Shielded bool
	// Position is the filter's index in Route.Filters.
	Position int
	Origin   Origin
	// Breaker is shared by the guards of one name.
	Breaker *Breaker

	blocking bool
}

// RateLimiter is a RequestRateLimiter filter. Its rates are unknown when a bean sets them.
type RateLimiter struct {
	// ReplenishRate is in tokens a second.
	ReplenishRate, BurstCapacity, RequestedTokens Setting[int]
	// KeyResolver is an expression such as "#{@ipKeyResolver}", or empty.
	KeyResolver string
	Position    int
	Origin      Origin
}

func (c *Config) bindFilters(route *Route, breakers map[string]*Breaker) {
	for position, filter := range route.Filters {
		c.checkShortcut(filter)
		switch filter.Name {
		case "CircuitBreaker":
			if c.MVC && !c.hasBreakerID(filter, route.ID) {
				continue
			}
			guard := c.bindGuard(filter, route.ID)
			if c.filtered[guard.Name] = true; breakers[guard.Name] == nil {
				breakers[guard.Name] = new(c.Breaker(guard.Name))
			}
			guard.Position, guard.Breaker = position, breakers[guard.Name]
			if last := len(route.Breakers) - 1; last >= 0 {
				route.Breakers[last].Shielded = true
			}
			route.Breakers = append(route.Breakers, guard)
		case "Retry":
			retry := c.bindRetry(filter)
			if retry.Position = position; route.Retry == nil {
				route.Retry = &retry
			} else {
				route.Retry.Known = false
			}
		case "RequestRateLimiter":
			limiter := c.bindRateLimiter(filter)
			if limiter.Position = position; route.RateLimiter == nil {
				route.RateLimiter = &limiter
			}
			route.RateLimiters = append(route.RateLimiters, limiter)
		case "Hystrix":
			if c.Release.train > 0 {
				c.flaw(Flaw{
					Kind: Ignored, Fatal: true, Origin: filter.node.Origin,
					Message: "the Hystrix filter was removed in Spring Cloud 2020.0, so the application won't start",
					Fix:     "# in place of this filter:\n" + strings.TrimPrefix(breakerFilterFix(filter.node, "name", "myBreaker", "forward:/fallback"), inPlaceOfLine+"\n"),
				})
			}
		default:
			if id := properties.Relaxed(filter.Name); id == "circuitbreaker" {
				c.reject(filter.node, "filter names are matched exactly, and none is called "+filter.Name, "# rename it to CircuitBreaker")
			}
		}
	}
}

// hasBreakerID reports whether a WebMVC gateway's filter names its breaker. Unlike WebFlux, it does not fall back on the route's id.
func (c *Config) hasBreakerID(filter Definition, routeID string) bool {
	const firstWithShortcut = 4
	const fails = ", so every request on the route fails"
	id := filter.args.Child("id").Text()
	switch old := c.Release.train == train2023_0 && c.Release.patch >= 0 && c.Release.patch < firstWithShortcut; {
	case filter.Shortcut && old:
		c.flaw(Flaw{
			Kind: Rejected, Starts: true, Origin: filter.node.Origin, Fix: longForm(filter.node, filter.Name, shown("id", cmp.Or(id, routeID), Origin{})),
			Message: "before Spring Cloud 2023.0.4 the CircuitBreaker shortcut gives the breaker no id" + fails,
		})
	case id == "":
		c.flaw(Flaw{
			Kind: Rejected, Starts: true, Origin: filter.node.Origin, Fix: filter.SetArg("id", cmp.Or(filter.args.Child("name").Text(), routeID)),
			Message: "the WebMVC gateway's CircuitBreaker filter has no id" + fails,
		})
	default:
		return true
	}
	return false
}

func (c *Config) bindGuard(filter Definition, routeID string) Guard {
	nameKey, keys := "name", []string{"name", "fallbackUri", "statusCodes", "resumeWithoutError", "routeId"}
	if c.MVC {
		nameKey, keys = "id", []string{"id", "fallbackUri", "statusCodes", "fallbackPath", "resumeWithoutError"}
	}
	args := filter.args
	name := args.Child(nameKey)
	c.ignoreShape(name, false)
	c.ignoreShape(args.Child("fallbackuri"), false)
	guard := Guard{
		Name:     cmp.Or(name.Text(), routeID),
		Known:    name.Text() == "" || name.Value.Known && !strings.HasPrefix(name.Text(), "#{"),
		Fallback: args.Child("fallbackuri").Text(),
		Origin:   filter.Origin,
		blocking: c.MVC,
	}
	if path := args.Child("fallbackpath").Text(); c.MVC && path != "" {
		guard.Fallback = "forward:" + path
	}
	resume, _ := c.bind(args.Child("resumewithouterror"), field{key: "resumeWithoutError", kind: flagKind})
	guard.ResumeWithoutError = resume.Value.flag
	guard.StatusCodes = c.bindStatusCodes(args.Child("statuscodes"))
	c.ignoreStrays(args, keys, func(stray *properties.Node) string {
		for _, m := range Modules() {
			if f, ok := findField(m, stray.ID); ok {
				return fmt.Sprintf("# move it to resilience4j.%s.instances.<name>.%s", m, f.key)
			}
		}
		return "# the filter takes " + strings.Join(keys[:4], ", ")
	})
	return guard
}

func (c *Config) bindStatusCodes(n *properties.Node) Setting[[]int] {
	if n == nil || c.ignoreShape(n, true) {
		return byDefault([]int(nil))
	}
	list := c.bindList(n)
	codes := properties.WithValue(list, []int(nil))
	if !list.Known {
		return codes
	}
	for _, text := range list.Value.list {
		switch code, standard, ok := parseStatus(text); {
		case strings.HasPrefix(text, "#{"):
			return codes.Doubted("an expression is evaluated at start-up")
		case !ok:
			c.reject(n, "statusCodes takes numbers and names such as BAD_GATEWAY, but no ranges or series", n.Line("500,502,503,504"))
			return codes.Doubted("invalid")
		case !standard && (!c.MVC || code < 100 || code > 999):
			c.ignore(n, fmt.Sprintf("%d is no standard status, so statusCodes drops it and it counts as a success", code), fmt.Sprintf("# remove %d", code))
		case !slices.Contains(codes.Value, code):
			codes.Value = append(codes.Value, code)
		}
	}
	return codes
}

// checkShortcut finds shortcuts that are written as if their values had names or could go on.
func (c *Config) checkShortcut(filter Definition) {
	fields := shortcutFields[filter.Name]
	if !filter.Shortcut || fields == nil || c.MVC {
		return
	}
	named := slices.ContainsFunc(filter.Values(), func(text string) bool { return strings.Contains(text, "=") })
	if filter.Name != "CircuitBreaker" || !named && len(filter.Args) < 2 {
		return
	}
	name, fallback := filter.Args[0].Value, "forward:/fallback"
	for _, text := range filter.Values() {
		if rest, ok := strings.CutPrefix(text, "name="); ok {
			name = rest
		} else if _, path, ok := strings.Cut(text, "/"); ok && !strings.ContainsAny(path, "@?") && !filter.Origin.Secret {
			fallback = "forward:/" + path
		}
	}
	message := "the shortcut takes only the breaker's name, so the rest is dropped and the route has no fallback"
	if strings.Contains(filter.Args[0].Value, "=") {
		message = fmt.Sprintf("a shortcut has no named values, so this breaker is called %q and has no fallback", filter.Args[0].Value)
	}
	c.ignore(filter.node, message, breakerFilterFix(filter.node, "name", name, fallback))
}

func (c *Config) bindRateLimiter(filter Definition) RateLimiter {
	rates := filter.args.Child("redisratelimiter")
	read := func(key string, fallback Setting[int]) Setting[int] {
		if setting, ok := c.bind(rates.At(key), field{key: key, kind: intKind}); ok {
			return properties.WithValue(setting, int(setting.Value.number))
		}
		return fallback
	}
	fromBean := byDefault(0).Doubted("a bean sets the rate")
	return RateLimiter{
		ReplenishRate:   read("replenishRate", fromBean),
		BurstCapacity:   read("burstCapacity", fromBean),
		RequestedTokens: read("requestedTokens", byDefault(1)),
		KeyResolver:     filter.args.Child("keyresolver").Text(),
		Origin:          filter.Origin,
	}
}
