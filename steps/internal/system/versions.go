package system

import (
	"archive/zip"
	"regexp"
)

var libraryJar = regexp.MustCompile(`^BOOT-INF/lib/([a-z4-]+)-(\d[^/]*)\.jar$`)

// libraryVersions reads from a gateway's jar the versions that decide how breakers behave.
func libraryVersions(jar string) map[string]string {
	titles := map[string]string{
		"spring-boot":                         "Spring Boot",
		"spring-cloud-gateway-server":         "Spring Cloud Gateway",
		"spring-cloud-gateway-server-webflux": "Spring Cloud Gateway",
		"resilience4j-circuitbreaker":         "Resilience4j",
	}
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return nil // An image has no jar to read.
	}
	defer archive.Close()
	versions := map[string]string{}
	for _, file := range archive.File {
		if match := libraryJar.FindStringSubmatch(file.Name); match != nil && titles[match[1]] != "" {
			versions[titles[match[1]]] = match[2]
		}
	}
	return versions
}
