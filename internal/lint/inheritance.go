package lint

import (
	"fmt"
	"slices"

	"github.com/breakertest/breakertest/internal/springconfig"
)

var configInheritance = Rule{
	ID: "config-inheritance", Severity: Warning,
	Summary: "A named config stops inheriting the default in Resilience4j 2.3.",
	Doc: "Up to Spring Cloud 2025.0, every breaker config inherits `configs.default`. From 2025.1 (Resilience4j 2.3), one " +
		"with no `base-config` starts from the library defaults instead: a window of 100 and a wait of 60s. The rule names " +
		"the settings that are lost. Before 2025.1 it is a note about the upgrade.",
	check: checkConfigInheritance,
}

// alwaysInherited are read from configs.default by every release.
var alwaysInherited = []string{"register-health-indicator", "allow-health-indicator-to-fail", "event-consumer-buffer-size"}

func checkConfigInheritance(config *springconfig.Config) []Finding {
	defaults := config.Lineage(springconfig.CircuitBreakers, "")
	if len(defaults) == 0 {
		return nil
	}
	var findings []Finding
	for _, name := range config.BreakerNames() {
		lineage := config.Lineage(springconfig.CircuitBreakers, name)
		if at := slices.Index(lineage, defaults[0]); at >= 0 {
			if lineage = lineage[:at]; at > 0 && lineage[at-1].Base != "" {
				continue
			}
		}
		if len(lineage) == 0 || lineage[len(lineage)-1].Section != "configs" {
			continue
		}
		last := lineage[len(lineage)-1]
		lost := slices.DeleteFunc(defaults[0].Keys(), func(key string) bool {
			return slices.Contains(alwaysInherited, key) ||
				slices.ContainsFunc(lineage, func(b *springconfig.Block) bool { return slices.Contains(b.Keys(), key) })
		})
		if len(lost) == 0 || last.Base != "" && lineage[0].Name != last.Name {
			continue
		}
		f := findingAt(fmt.Sprintf("since Resilience4j 2.3, %s doesn't inherit configs.default, so it loses its %s", last, InWords(lost)),
			fmt.Sprintf("resilience4j.circuitbreaker.%s.base-config: default", last), last.Origin)
		if lineage[0].Section == "instances" && lineage[0].Name == last.Name {
			f.Fix = fmt.Sprintf("# an instance skips the base of a config of its own name: move the config's keys into\n# %s", instanceKey(springconfig.CircuitBreakers, name))
		}
		if config.Release.NamedConfigsInherit() {
			f.Severity = Note
			f.Message = fmt.Sprintf("from Spring Cloud 2025.1 (Resilience4j 2.3), %s won't inherit configs.default, and will lose its %s", last, InWords(lost))
		}
		f.Breaker, findings = name, append(findings, f)
	}
	return findings
}
