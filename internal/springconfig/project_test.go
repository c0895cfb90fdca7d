package springconfig

import "testing"

const resources = "-- src/main/resources/application.yml --\n"

func TestReleaseComesFromTheBuildFiles(t *testing.T) {
	for build, want := range map[string][2]string{
		"-- pom.xml --\n<properties>\n<!-- <spring-cloud.version>2021.0.1</spring-cloud.version> -->\n<spring-cloud.version>2025.1.2</spring-cloud.version>": {"2025.1.2", "pom.xml:3"},
		"-- pom.xml --\n<artifactId>spring-cloud-dependencies</artifactId>\n<version>2024.0.0-RC1</version>":                                                 {"2024.0.0-RC1", "pom.xml:2"},
		"-- pom.xml --\n<artifactId>spring-boot-starter-parent</artifactId>\n<version>4.0.1</version>":                                                       {"2025.1", "Boot 4.0 in pom.xml:2"},
		"-- pom.xml --\n<spring-cloud-alibaba.version>2023.0.1.0</spring-cloud-alibaba.version>":                                                             {"2025.0", "assumed"},
		"-- build.gradle --\next { set('springCloudVersion', \"Hoxton.SR8\") }":                                                                              {"Hoxton.SR8", "build.gradle:1"},
		"-- build.gradle --\nmavenBom 'org.springframework.cloud:spring-cloud-dependencies:2023.0.3'":                                                        {"2023.0.3", "build.gradle:1"},
		"-- build.gradle.kts --\nextra[\"springCloudVersion\"] = \"2025.0.1\"":                                                                               {"2025.0.1", "build.gradle.kts:1"},
		"-- build.gradle.kts --\nid(\"org.springframework.boot\") version \"3.4.2\"":                                                                         {"2024.0", "Boot 3.4 in build.gradle.kts:1"},
		"-- gradle/libs.versions.toml --\nspring-cloud = \"2026.0.0\"":                                                                                       {"2026.0.0", "gradle/libs.versions.toml:1"},
	} {
		files := build + "\n-- gateway/src/main/resources/application.yml --\n"
		release := load(t, files, Options{Paths: []string{"gateway/src/main/resources/application.yml"}}).Release
		equal(t, build, [2]string{release.Name, release.Source}, want)
		equal(t, "a given release", load(t, files, Options{Paths: []string{"gateway"}, SpringCloud: "2022.0"}).Release.Name, "2022.0")
	}
	if _, err := tryLoad("", Options{SpringCloud: "3.5"}); err == nil {
		t.Error("a Boot version was taken for a release")
	}
}

func TestEachReleaseReadsItsOwnPrefix(t *testing.T) {
	const body = ":\n  default-filters: [SaveSession]\n  routes: [{id: a, uri: 'lb://a', predicates: Path=/a}]\n"
	tests := []struct {
		prefix, release string
		routes, filters int
	}{
		{oldFluxPrefix, "2024.0", 1, 1}, {newFluxPrefix, "2024.0", 0, 0},
		{oldFluxPrefix, "2025.0.0", 1, 0}, {oldFluxPrefix, "2025.0.1", 1, 1}, {oldFluxPrefix, "2025.0", 1, 1},
		{oldFluxPrefix, "2025.1", 0, 0}, {newFluxPrefix, "2025.1", 1, 1},
		{oldMVCPrefix, "2024.0", 1, 0}, {oldMVCPrefix, "2025.0", 1, 0}, {oldMVCPrefix, "2025.1", 0, 0}, {newMVCPrefix, "2025.1", 1, 0},
	}
	for _, test := range tests {
		c := load(t, test.prefix+body, Options{SpringCloud: test.release})
		equal(t, test.prefix+" on "+test.release, [2]int{len(c.Routes), len(c.Defaults.Filters)}, [2]int{test.routes, test.filters})
		equal(t, test.prefix+" on "+test.release+" is flawless", len(c.Flaws) == 0, test.filters == 1)
	}
}

func TestCodeAndConfigServersMakeSettingsUnknown(t *testing.T) {
	const (
		yaml    = "resilience4j.circuitbreaker.instances.declared.sliding-window-size: 5\n"
		source  = "-- src/main/java/a/Config.java --\n"
		factory = "Customizer<ReactiveResilience4JCircuitBreakerFactory> c() {\n"
	)
	tests := []struct {
		name, files string
		// known are the declared breaker's window and minimum, and another breaker's window.
		known [3]bool
	}{
		{"no code", resources + yaml, [3]bool{true, true, true}},
		{"factory default", source + factory + "return f -> f.configureDefault(id -> null); }\n" + resources + yaml, [3]bool{true, true, false}},
		{"commented out", source + factory + "String p = \"/a/**\"; /* f.configureDefault(x) */ // f.configure(y)\n" + resources + yaml, [3]bool{true, true, true}},
		{"Kotlin", "-- src/main/kotlin/C.kt --\n" + factory + "it.configureDefault { }\n" + resources + yaml, [3]bool{true, true, false}},
		{"named customizer", source + "CircuitBreakerConfigCustomizer.of(\"declared\", b -> b)\n" + resources + yaml, [3]bool{false, false, true}},
		{"own registry", source + "CircuitBreakerRegistry.of(config)\n" + resources + yaml, [3]bool{false, false, false}},
		{"config server", resources + yaml + "spring.config.import: 'optional:configserver:'", [3]bool{true, false, false}},
		{"config server off", resources + yaml + "spring.config.import: 'configserver:'\nspring.cloud.config.enabled: false", [3]bool{true, true, true}},
		{"bootstrap", "-- src/main/resources/bootstrap.yml --\nspring.cloud.config.uri: http://config\n" + resources + yaml, [3]bool{true, false, false}},
		{"missing import", resources + yaml + "spring.config.import: file:/etc/gateway/more.yml", [3]bool{true, false, false}},
	}
	for _, test := range tests {
		c := load(t, test.files, Options{})
		declared := c.Breaker("declared")
		equal(t, test.name, [3]bool{declared.WindowSize.Known, declared.MinimumCalls.Known, c.Breaker("other").WindowSize.Known}, test.known)
		equal(t, test.name+" lists no unknown", len(c.Unknowns) == 0, test.known == [3]bool{true, true, true})
	}
}

func TestTokensComeFromThePomUnlessAMavenProfileChangesThem(t *testing.T) {
	const pom = "-- pom.xml --\n<properties><w>7</w><p>1</p></properties><profiles><properties><p>2</p></properties></profiles>\n"
	c := load(t, pom+resources+"w: @w@\np: @p@", Options{})
	w, _ := c.Lookup("w")
	p, _ := c.Lookup("p")
	equal(t, "a fixed token", [2]string{w.Value, w.Origin.Doubt}, [2]string{"7", ""})
	equal(t, "a changing token", p.Origin.Doubt, "the build fills in @p@")
	equal(t, "known", [2]bool{w.Known, p.Known}, [2]bool{true, false})
}
