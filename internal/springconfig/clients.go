package springconfig

import (
	"cmp"
	"fmt"
	"time"

	"github.com/breakertest/breakertest/internal/properties"
)

// A wait of up to 10 with no unit is far more often meant as seconds.
const shortestLikelyPause = 11 * time.Millisecond

// otherFields are checked for their form alone, since nothing else here rests on them.
var otherFields = []struct {
	module string
	fields []field
}{
	{"retry", []field{
		{key: "max-attempts", kind: intKind, least: 1},
		{key: "wait-duration", kind: durationKind, plausible: shortestLikelyPause},
		{key: "enable-exponential-backoff", kind: flagKind},
		{key: "exponential-backoff-multiplier", kind: floatKind},
		{key: "exponential-max-wait-duration", kind: durationKind, plausible: shortestLikelyTimeout},
		{key: "enable-randomized-wait", kind: flagKind},
		{key: "randomized-wait-factor", kind: floatKind, most: 1},
		{key: "fail-after-max-attempts", kind: flagKind},
	}},
	{"ratelimiter", []field{
		{key: "limit-for-period", kind: intKind, least: 1},
		{key: "limit-refresh-period", kind: durationKind, least: 1, plausible: shortestLikelyPause},
		{key: "timeout-duration", kind: durationKind},
	}},
	{"thread-pool-bulkhead", []field{
		{key: "max-thread-pool-size", kind: intKind},
		{key: "core-thread-pool-size", kind: intKind},
		{key: "queue-capacity", kind: intKind},
		{key: "keep-alive-duration", kind: durationKind},
	}},
}

func (c *Config) checkOtherModules(p project) {
	for _, other := range otherFields {
		for _, section := range []string{"configs", "instances", "backends"} {
			for _, block := range c.Root.At("resilience4j." + other.module + "." + section).All() {
				for _, f := range other.fields {
					c.bind(block.At(f.key), f)
				}
			}
		}
	}
	if !p.pinsNewResilience4j {
		c.checkRetryWaits()
	}
}

func (c *Config) checkFeignTimeouts() {
	clients := c.Root.At("spring.cloud.openfeign.client.config")
	if c.Release.train < train2022_0 {
		clients = c.Root.At("feign.client.config")
	}
	for _, client := range clients.All() {
		for _, key := range []string{"connect-timeout", "read-timeout"} {
			n := client.At(key)
			setting, _ := c.bind(n, field{key: key, kind: intKind})
			if count := int(setting.Value.number); count > 0 && time.Duration(count)*time.Millisecond < shortestLikelyTimeout {
				c.flaw(Flaw{
					Kind: Unitless, Origin: n.Origin, Fix: n.Line(fmt.Sprint(count * 1000)),
					Message: fmt.Sprintf("Feign's %s is in milliseconds, so %d means %[2]dms, not %[2]d seconds", key, count),
				})
			}
		}
	}
}

// checkRetryWaits finds a retry whose wait is of another kind than its base's. Resilience4j 2.2 keeps a
// fixed wait in one field and every other in a second, and refuses a config that has both.
func (c *Config) checkRetryWaits() {
	if c.Release.breakerTrain < train2023_0 || !c.Release.NamedConfigsInherit() {
		return
	}
	retry := c.Root.At("resilience4j.retry")
	// A block inherits the switches, but not the wait.
	isFixed := func(block, base *properties.Node) bool {
		isOn := func(key string) bool { return properties.IsTrue(cmp.Or(block.At(key).Text(), base.At(key).Text())) }
		return block.At("wait-duration").Text() != "" && !isOn("enable-exponential-backoff") && !isOn("enable-randomized-wait")
	}
	for _, instance := range retry.Child("instances").All() {
		base := retry.At("configs.default")
		if name := instance.At("base-config").Text(); name != "" {
			base = retry.At(Child("configs", name))
		}
		if base == nil || instance.At("wait-duration").Text() == "" || isFixed(instance, base) == isFixed(base, nil) {
			continue
		}
		c.reject(instance.At("wait-duration"),
			fmt.Sprintf("before Resilience4j 2.3, the retry %s and configs.%s must both have a fixed wait-duration, or neither", instance.Spelling, base.Spelling),
			fmt.Sprintf("# remove resilience4j.retry.configs.%s, and give each instance all of its own settings; or upgrade to Spring Cloud 2025.1", base.Spelling))
	}
}
