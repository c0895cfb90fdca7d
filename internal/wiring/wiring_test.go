package wiring

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/harness"
)

const (
	routesKey = newPrefix + ".routes"
	shopFile  = `
gateway:
  image: shop
  spring-cloud: 2025.0
  config: application.yml
mocks:
  users:
  orders: {addresses: 'http://localhost:8082'}
`
	shopConfig = `
spring.cloud.gateway.server.webflux.routes:
  - {id: users, uri: 'lb://users', predicates: ['Path=/users/**']}
  - id: orders
    uri: ${ORDERS_URL:http://localhost:8082}/ignored
    predicates:
      - name: Path
        args: {patterns: /orders/**, matchTrailingSlash: false}
    filters: ['RewritePath=/(?<rest>.*), /$\{rest}', StripPrefix=1]
    metadata: {response-timeout: 250}
`
)

var shopPlaces = Places{Mocks: map[string][]Endpoint{
	"users":  {{"127.0.0.1", 1001}, {"127.0.0.1", 1002}},
	"orders": {{"127.0.0.1", 2001}},
}}

// project writes a harness file, an application.yml and further pairs of name and text.
func project(t *testing.T, harnessFile, config string, more ...string) *harness.File {
	t.Helper()
	dir := t.TempDir()
	files := append([]string{harness.DefaultPath, harnessFile, "application.yml", config}, more...)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	file, err := harness.Load(filepath.Join(dir, harness.DefaultPath))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func jarOf(t *testing.T, config string, libraries ...string) string {
	t.Helper()
	var text strings.Builder
	archive := zip.NewWriter(&text)
	entry, _ := archive.Create("BOOT-INF/classes/application.yml")
	fmt.Fprint(entry, config)
	for _, library := range libraries {
		if _, err := archive.Create("BOOT-INF/lib/" + library + ".jar"); err != nil {
			t.Fatal(err)
		}
	}
	archive.Close()
	return text.String()
}

func wire(t *testing.T, file *harness.File, change Change, places Places) *Wiring {
	t.Helper()
	wiring, err := Wire(file, harness.Gateway, change, places)
	if err != nil {
		t.Fatal(err)
	}
	return wiring
}

// expect checks properties by their JSON. An empty text means that the key is absent.
func expect(t *testing.T, wiring *Wiring, want map[string]string) {
	t.Helper()
	expectIn(t, wiring.JSON(nil), want)
}

func expectIn(t *testing.T, text string, want map[string]string) {
	t.Helper()
	var got map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &got); err != nil {
		t.Fatal(err)
	}
	for key, value := range want {
		if string(got[key]) != value {
			t.Errorf("%s is %s, want %s", key, got[key], value)
		}
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got  %v\nwant %s", err, want)
	}
}

func TestRoutesAreWrittenBackWholeAndInOrder(t *testing.T) {
	wiring := wire(t, project(t, shopFile, shopConfig), Change{}, shopPlaces)
	expect(t, wiring, map[string]string{
		routesKey + "[0].uri":                       `"lb://users"`,
		routesKey + "[0].predicates[0]":             `"Path=/users/**"`,
		routesKey + "[1].uri":                       `"http://127.0.0.1:2001"`,
		routesKey + "[1].filters[0]":                quoteJSON(`RewritePath=/(?<rest>.*), /$\{rest}`),
		routesKey + "[1].metadata.response-timeout": `250`,
	})
	if text := wiring.JSON(nil); strings.Index(text, "args.patterns") > strings.Index(text, "args.matchTrailingSlash") {
		t.Errorf("the arguments changed places: %s", text)
	}
}

func TestBalancedRoutesAreLeftToTheJar(t *testing.T) {
	config, _, _ := strings.Cut(shopConfig, "  - id: orders")
	expect(t, wire(t, project(t, shopFile, config), Change{}, shopPlaces), map[string]string{routesKey + "[0].uri": ""})
}

func TestEveryInstanceListIsReplaced(t *testing.T) {
	file := project(t, shopFile, shopConfig+`
  - {id: shouting, uri: 'lb://USERS', predicates: [Path=/]}
spring.cloud.discovery.client.simple.instances:
  users: [{uri: 'http://a.example', metadata: {zone: eu}}, {host: b.example}, {host: c.example}]
  billing: [{uri: 'http://billing.example'}]
`)
	overlay := simpleInstances + ".orders: [{uri: 'http://d.example'}, {uri: 'http://e.example'}]"
	wiring := wire(t, file, Change{Overlays: []string{overlay}}, shopPlaces)
	expect(t, wiring, map[string]string{
		simpleInstances + ".users[0].uri":           `"http://127.0.0.1:1001"`,
		simpleInstances + ".users[0].metadata.zone": `"eu"`,
		simpleInstances + ".users[1].uri":           `"http://127.0.0.1:1002"`,
		simpleInstances + "[USERS][0].uri":          `"http://127.0.0.1:1001"`,
		simpleInstances + ".billing":                `""`,
		"eureka.client.enabled":                     `"false"`,
	})
	if text := wiring.JSON(nil); strings.Contains(text, ".example") {
		t.Errorf("a real address is left: %s", text)
	}
}

func TestRegisteredMocksAreFoundThroughOurRegistryAlone(t *testing.T) {
	places := shopPlaces
	places.Registered, places.Apps = []string{"users"}, map[string]Endpoint{"eureka": {"eureka", 8761}}
	file := project(t, shopFile, shopConfig+"eureka.client.serviceUrl.eu: http://registry.example/eureka")
	expect(t, wire(t, file, Change{}, places), map[string]string{
		simpleInstances + ".users":              `""`,
		"eureka.client.enabled":                 `"true"`,
		"eureka.client.service-url.defaultZone": `"http://eureka:8761/eureka/"`,
		"eureka.client.service-url.eu":          `"http://eureka:8761/eureka/"`,
	})
}

func TestOtherSettingsFollowTheMock(t *testing.T) {
	file := project(t, shopFile+`
  issuer:
    properties: {`+keySetURI+`: '{url}/jwks'}
`, shopConfig+`
shop.orders: http://localhost:8082/v1?a=b
shop.mirrors: [http://mirror.example, 'http://localhost:8082']
shop.other: http://localhost:8083
spring.cloud.gateway.server.webflux.httpclient.proxy.host: proxy.example
`+issuerURI+": http://localhost:8082/realm")
	places := Places{Mocks: map[string][]Endpoint{"orders": {{"orders", 8080}}, "issuer": {{"issuer", 8080}}}}
	expect(t, wire(t, file, Change{}, places), map[string]string{
		"shop.orders":                        `"http://orders:8080/v1?a=b"`,
		"shop.mirrors[0]":                    `"http://mirror.example"`,
		"shop.mirrors[1]":                    `"http://orders:8080"`,
		"shop.other":                         "",
		keySetURI:                            `"http://issuer:8080/jwks"`,
		issuerURI:                            "",
		newPrefix + ".httpclient.proxy.host": `""`,
	})
}

func TestActuatorMindsTheUsersKeys(t *testing.T) {
	wiring := wire(t, project(t, shopFile, shopConfig+`
management:
  server.base-path: /ops
  endpoints.web: {base-path: /manage/, exposure: {include: [info], exclude: 'env,gateway'}, path-mapping.health: up}
  endpoint.gateway.enabled: false
resilience4j.circuitbreaker.instances.a.eventConsumerBufferSize: 10
`), Change{}, shopPlaces)
	expect(t, wiring, map[string]string{
		"management.endpoints.web.exposure.include":    `"info,health,circuitbreakers,circuitbreakerevents,prometheus,gateway"`,
		"management.endpoints.web.exposure.exclude":    `"env"`,
		"management.endpoints.web.path-mapping.health": `"health"`,
		"management.endpoint.gateway.enabled":          `"true"`,
		"management.endpoint.gateway.access":           "",
		"management.endpoint.circuitbreakers.access":   `"unrestricted"`,

		"resilience4j.circuitbreaker.instances.a.eventConsumerBufferSize":        "",
		"resilience4j.circuitbreaker.configs.default.event-consumer-buffer-size": "",
	})
	expectIn(t, wiring.JSONWithoutProbe(nil), map[string]string{
		"management.endpoint.circuitbreakers.access":                             `"unrestricted"`,
		"resilience4j.circuitbreaker.instances.a.eventConsumerBufferSize":        `"5000"`,
		"resilience4j.circuitbreaker.configs.default.event-consumer-buffer-size": `"5000"`,
	})
	if wiring.ActuatorPath != "/ops/manage" {
		t.Errorf("the actuator is at %s", wiring.ActuatorPath)
	}
}

func TestLaterSourcesWinAndReplaceListsWhole(t *testing.T) {
	file := project(t, strings.Replace(shopFile, "mocks:", "  profiles: a\n  properties: {x.list: [1, 2, 3], x.kept: k, server.Port: 1}\nmocks:", 1), shopConfig)
	wiring := wire(t, file, Change{Profiles: []string{"b"}, Overlays: []string{"x: {list: [4, 5]}", "---\nx.list: ['한 \"😀\" ${y}']"}}, shopPlaces)
	expect(t, wiring, map[string]string{"x.list[0]": quoteJSON(`한 "😀" ${y}`), "x.list[1]": "", "x.kept": `"k"`, "spring.profiles.active": `"a,b"`})
	if text := wiring.JSON(map[string]string{"server.port": "2"}); strings.Contains(text, "server.Port") || !strings.Contains(text, `"server.port":"2"`) {
		t.Errorf("the further port did not win: %s", text)
	}
}

func TestRouteChangesReplaceKeysWhole(t *testing.T) {
	file := project(t, strings.Replace(shopFile, "mocks:", "  routes: [{id: java, uri: 'lb://users', predicates: [Path=/java]}]\nmocks:", 1), shopConfig)
	change := Change{Routes: []RouteChange{
		{ID: "orders", YAML: "filters: [CircuitBreaker=b]\nmetadata: {}"},
		{ID: "new", YAML: "uri: http://users\npredicates: [Path=/new]", Add: true},
		{ID: "users", YAML: "uri: lb://nobody"},
	}}
	expect(t, wire(t, file, change, shopPlaces), map[string]string{
		routesKey + "[1].filters[0]":                `"CircuitBreaker=b"`,
		routesKey + "[1].filters[1]":                "",
		routesKey + "[1].metadata":                  "",
		routesKey + "[1].metadata.response-timeout": "",
		routesKey + "[1].predicates[0].name":        `"Path"`,
		routesKey + "[2].uri":                       `"http://127.0.0.1:1001"`,
		routesKey + "[3].id":                        "",
		simpleInstances + ".nobody":                 `""`,
	})
	config, err := Config(file, harness.Gateway, change)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, route := range config.Routes {
		got = append(got, fmt.Sprint(route.ID, " ", route.URI.Value, " ", len(route.Breakers)))
	}
	if want := []string{"java lb://users 0", "users lb://nobody 0", "orders http://localhost:8082/ignored 1", "new http://users 0"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	for want, bad := range map[string]RouteChange{
		`no route "order" to change; the routes are users, orders`: {ID: "order", YAML: "order: 1"},
		`route "users" exists already`:                             {ID: "users", YAML: "order: 1", Add: true},
		`route "java" is written in Java`:                          {ID: "java", YAML: "order: 1"},
		`route "new" needs a uri`:                                  {ID: "new", YAML: "order: 1", Add: true},
		`"filter" is not a key that route "users" can be given`:    {ID: "users", YAML: "filter: [a]"},
		"goes to https://real.example:443, which no mock":          {ID: "users", YAML: "uri: https://real.example"},
		"has a SetRequestUri filter":                               {ID: "users", YAML: "filters: ['SetRequestUri=http://real.example']"},
		"has an unset placeholder in its uri":                      {ID: "users", YAML: "uri: ${WHERE}"},
	} {
		_, err := Config(file, harness.Gateway, Change{Routes: []RouteChange{bad}})
		expectError(t, err, want)
	}
}

func TestAForgottenMockIsRefusedBeforeAnythingStarts(t *testing.T) {
	_, err := Config(project(t, strings.Replace(shopFile, "  users:\n", "", 1), shopConfig), harness.Gateway, Change{})
	expectError(t, err, `application.yml:3: route "users" goes to lb://users, which no mock stands in for; add users under mocks`)
}
