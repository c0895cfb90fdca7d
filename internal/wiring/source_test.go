package wiring

import (
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/harness"
)

func TestServedConfigIsAskedForAndPassedOn(t *testing.T) {
	const served = "shop.limit: ${LIMIT:3}\n---\nspring.config.activate.on-profile: other\nshop.limit: 9"
	withServed := strings.Replace(shopFile, "mocks:", "  external-config: served.yml\nmocks:", 1)
	optional := shopConfig + "shop.name: packaged\nspring.config.import: optional:configserver:http://config.example"

	_, err := Config(project(t, shopFile, optional), harness.Gateway, Change{})
	expectError(t, err, "gateway gets settings from a config server")

	expect(t, wire(t, project(t, withServed, optional, "served.yml", served), Change{}, shopPlaces), map[string]string{
		"shop.limit": `"${LIMIT:3}"`, "shop.name": "", "spring.config.name": "", "spring.cloud.config.enabled": `"false"`,
	})
	required := strings.Replace(optional, "optional:", "", 1)
	expect(t, wire(t, project(t, withServed, required, "served.yml", served), Change{}, shopPlaces), map[string]string{
		"shop.limit": `"${LIMIT:3}"`, "shop.name": `"packaged"`, "spring.config.name": `"breakertest-no-file"`, "spring.config.import": "",
	})
}

func TestTheJarTellsItsReleaseAndItsConfig(t *testing.T) {
	const actuator = "spring-boot-actuator-autoconfigure-3.0.0"
	oldKeys := strings.Replace(shopConfig, newPrefix, oldPrefix, 1)
	jarFile := "gateway: {jar: g.jar}\nmocks" + strings.SplitN(shopFile, "mocks", 2)[1]
	of := func(libraries ...string) *harness.File {
		return project(t, jarFile, "", "g.jar", jarOf(t, oldKeys, libraries...))
	}
	boot32 := of("spring-boot-3.2.5", "spring-cloud-commons-4.1.2", "spring-cloud-gateway-server-4.1.2", actuator)
	expect(t, wire(t, boot32, Change{}, shopPlaces), map[string]string{
		oldPrefix + ".routes[1].uri": `"http://127.0.0.1:2001"`, "management.endpoint.gateway.enabled": `"true"`,
	})
	// This release ignores the old keys, and the harness must not bring their routes to life.
	boot4 := of("spring-boot-4.0.1", "spring-cloud-commons-5.0.0", "spring-cloud-gateway-server-webflux-5.0.0", actuator)
	expect(t, wire(t, boot4, Change{}, shopPlaces), map[string]string{routesKey + "[1].uri": "", oldPrefix + ".routes[1].uri": ""})

	boot4.Gateway.SpringCloud = "2025.0"
	for want, file := range map[string]*harness.File{
		"holds Spring Cloud 2025.1":               boot4,
		"is built on Spring Boot 2.7.18":          of("spring-boot-2.7.18", "spring-cloud-gateway-server-3.1.9", actuator),
		"write service: in place of gateway:":     of("spring-boot-3.5.0", actuator),
		"is not an executable Spring Boot jar":    of(),
		"g.jar is not a jar":                      project(t, jarFile, "", "g.jar", "text"),
		"build it with `mvn package` or `gradle ": project(t, jarFile, ""),
	} {
		_, err := Wire(file, harness.Gateway, Change{}, shopPlaces)
		expectError(t, err, want)
	}
}

func TestAnImageOfUnknownAgeKeepsItsPrefix(t *testing.T) {
	file := project(t, strings.Replace(shopFile, "  spring-cloud: 2025.0\n", "", 1), strings.Replace(shopConfig, newPrefix, oldPrefix, 1))
	expect(t, wire(t, file, Change{}, shopPlaces), map[string]string{oldPrefix + ".routes[1].uri": `"http://127.0.0.1:2001"`, routesKey + "[1].uri": ""})
}
