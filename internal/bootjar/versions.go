package bootjar

import (
	"maps"
	"slices"
)

// Versions gives those of the libraries that decide how breakers behave, by their names in prose.
func (j *Jar) Versions() map[string]string {
	versions := map[string]string{
		"Spring Boot":          j.version("spring-boot"),
		"Spring Cloud Gateway": j.version(slices.Concat(webFluxGateway, webMVCGateway)...),
		"Resilience4j":         j.version("resilience4j-circuitbreaker"),
	}
	maps.DeleteFunc(versions, func(_, version string) bool { return version == "" })
	return versions
}
