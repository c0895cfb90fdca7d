package main_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

const shopConfig = "src/main/resources/application.properties"

// jwt matches a token's head, claims and signature.
var jwt = regexp.MustCompile(`eyJ[\w-]+\.[\w-]+\.[\w-]+`)

// shop is a team's own project. Every address in it leads to a port that must never be dialled.
type shop struct {
	folder
	runtime string
}

func newShop(t *testing.T, runtime string) shop {
	t.Helper()
	needsRuntime(t, runtime)
	s := shop{newFolder(t).withBuilds(), runtime}
	testenv.Check(t, os.CopyFS(s.dir, os.DirFS("testdata/shop-gateway")))
	for _, port := range []string{"8081", "8082", "8180", "6379"} {
		s.replace(shopConfig, port, forbiddenPort(t))
	}
	return s
}

func forbiddenPort(t *testing.T) string {
	t.Helper()
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	dialled := make(chan bool)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			conn.Close()
		}
		listener.Close()
		dialled <- err == nil
	}()
	t.Cleanup(func() {
		if listener.Close(); <-dialled {
			t.Errorf("the real address %s was dialled", listener.Addr())
		}
	})
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func (s shop) build() { s.start("mvn", "--batch-mode", "--quiet", "package").wantExit(0) }

func (s shop) run(args ...string) *invocation {
	return s.start(append([]string{"breakertest", "run", "--runtime", s.runtime}, args...)...)
}

func (s shop) adopt() {
	s.t.Helper()
	s.start("breakertest", "init", ".").wantExit(0, "mock catalog", "mock orders", "service redis", "mock token-issuer")
	if s.runtime == "container" {
		// The test pulls no image. Without Redis, the limiter lets every request through.
		s.replace("breakertest.yaml", `(?s)services:.*?\n\n`, "")
	}
	s.start("breakertest", "generate", shopConfig, "--out", "features", "--runtime", s.runtime).
		wantExit(0, "catalog.generated.feature", "orders.generated.feature")
}

// addLaterChange makes the gateway differ from the config that its scenarios came from.
func (s shop) addLaterChange() {
	s.write("src/main/java/shop/LaterChange.java", s.read("LaterChange.java"))
}

const ownFeature = `Feature: What surrounds the shop
  Background:
    Given the gateway is running

  Scenario: The token is needed
    Given requests carry header "Authorization" with value "none"
    When I send 1 request to "GET /shop/history"
    Then every response has status 401
    And "orders" received 0 requests

  Scenario: The token and the stripped path reach the upstream
    When I send 1 request to "GET /shop/orders/7"
    Then "orders" received "GET /orders/7"
    And "orders" received header "Authorization"
`

const redisScenario = `
  Scenario: The limiter counts in Redis, and lets requests through without it
    When I send 1 request to "GET /shop/catalog/1"
    Then no response has header "X-RateLimit-Remaining" with value "-1"
    When service "redis" is stopped
    And I send 1 request to "GET /shop/catalog/1"
    Then every response has header "X-RateLimit-Remaining" with value "-1"
    And every response came from the upstream
`

const linkScenario = `
  Scenario: A slow link to Redis slows every request, and a cut one holds them
    Given the link to "redis" is delayed by 600ms
    When I send 2 requests to "GET /shop/catalog/1"
    Then every response took more than 550ms
    When the link to "redis" is restored
    And I send 2 requests to "GET /shop/catalog/1"
    Then every response took less than 550ms
    When the link to "redis" is cut
    And clients hang up after 700ms
    And I send 1 request to "GET /shop/catalog/1"
    Then every request failed
`

func TestAdoptionTakesThreeCommands(t *testing.T) {
	for _, runtime := range []string{"process", "container"} {
		t.Run(runtime, func(t *testing.T) {
			s := newShop(t, runtime)
			own := ownFeature
			if runtime == "process" {
				testenv.Program(t, "redis-server")
				own += redisScenario + linkScenario
			}
			s.build()
			s.adopt()
			s.write("features/z-own.feature", own)
			s.run().wantExit(0)
			s.wantReport("out", record.Passed)
			if passed := gjson.Get(s.read("out/summary.json"), "passed").Int(); passed < 40 {
				t.Errorf("only %d scenarios ran", passed)
			}
			for entry, err := range record.Read(filepath.Join(s.dir, "out")) {
				if testenv.Check(t, err); jwt.MatchString(fmt.Sprintf("%s", entry)) {
					t.Fatalf("the record holds the token in a %T", entry)
				}
			}
		})
	}
}

func TestAdoptionNamesATimeLimitThatJavaOverrides(t *testing.T) {
	s := newShop(t, "process")
	testenv.Program(t, "redis-server")
	s.adopt()
	s.addLaterChange()
	s.build()

	const feature = "features/catalog.generated.feature"
	scenario := func(name string) string {
		before, _, found := strings.Cut(s.read(feature), "Scenario: "+name)
		if !found {
			t.Fatalf("no scenario %q was generated", name)
		}
		return fmt.Sprintf("%s:%d", feature, 1+strings.Count(before, "\n"))
	}
	s.run(scenario("A timeout counts as a failure"), scenario("catalog opens at")).
		wantExit(1, "FAILED A timeout counts as a failure", "PASSED catalog opens at", "within 2000ms", "within 700ms", "run breakertest generate again")
}

func TestAdoptionCopesWithJavaRoutesAConfigServerAndARegistry(t *testing.T) {
	s := newShop(t, "process")
	testenv.Program(t, "redis-server")
	s.addLaterChange()
	s.replace("pom.xml", `(?m)^  <dependencies>`, `$0
	  <dependency><groupId>org.springframework.cloud</groupId><artifactId>spring-cloud-starter-config</artifactId></dependency>
	  <dependency><groupId>org.springframework.cloud</groupId><artifactId>spring-cloud-starter-netflix-eureka-client</artifactId></dependency>`)
	s.replace("src/main/java/shop/LaterChange.java", "8083", forbiddenPort(t))
	s.write(shopConfig, s.read(shopConfig)+
		"spring.config.import=configserver:http://localhost:"+forbiddenPort(t)+"\n"+
		"eureka.client.service-url.defaultZone=http://localhost:"+forbiddenPort(t)+"/eureka\n")
	s.build()

	s.start("breakertest", "init", ".").wantExit(2, "--external-config")
	s.write("served.yml", "resilience4j.circuitbreaker.instances.orders.sliding-window-size: 2")
	s.start("breakertest", "init", ".", "--external-config", "served.yml", "--profile", "java-route").wantExit(0, "mock stock")
	s.write("features/own.feature", `Feature: What the packaged config does not show
  Background:
    Given the gateway is running

  Scenario: The route in Java ends at its mock
    When I send 1 request to "GET /shop/stock/1"
    Then "stock" received 1 request

  Scenario: The served window is in force
    Given "orders" answers 500
    When I send 2 requests to "POST /shop/orders/1"
    Then breaker "orders" is OPEN
`)
	s.run().wantExit(0, "4 passed")
}
