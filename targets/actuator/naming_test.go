package actuator

import (
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestEveryJacksonNamingIsRead(t *testing.T) {
	key, hump := regexp.MustCompile(`<\w+>`), regexp.MustCompile(`([a-z])([A-Z])`)
	parted := func(by string, inCase func(string) string) func(string) string {
		return func(name string) string { return inCase(hump.ReplaceAllString(name, "${1}"+by+"${2}")) }
	}
	for strategy, rename := range map[string]func(string) string{
		"SNAKE_CASE": parted("_", strings.ToLower), "UPPER_SNAKE_CASE": parted("_", strings.ToUpper), "KEBAB_CASE": parted("-", strings.ToLower),
		"LOWER_DOT_CASE": parted(".", strings.ToLower), "LOWER_CASE": strings.ToLower,
		"UPPER_CAMEL_CASE": func(name string) string { return strings.ToUpper(name[:1]) + name[1:] },
	} {
		named := func(body string) string {
			return key.ReplaceAllStringFunc(body, func(name string) string { return `"` + rename(strings.Trim(name, "<>")) + `"` })
		}
		breakers, err := answering(t, "/circuitbreakers", named(`{<circuitBreakers>:{"my-CB_1.a":{<state>:"OPEN",<failureRate>:"40.0%",<notPermittedCalls>:7}}}`)).Breakers(t.Context())
		if want := (Breaker{State: "OPEN", FailureRate: 40, Rejected: 7}); err != nil || breakers["my-CB_1.a"] != want {
			t.Errorf("%s: got %+v, %v", strategy, breakers, err)
		}
		events, err := answering(t, "/circuitbreakerevents/a", named(`{<circuitBreakerEvents>:[
			{<type>:"ERROR",<creationTime>:"2026-01-02T03:05Z",<errorMessage>:"boom",<durationInMs>:12,<stateTransition>:"CLOSED_TO_OPEN"}]}`)).Events(t.Context(), "a", "")
		if err != nil || len(events) != 1 || events[0].Error != "boom" || events[0].Took != 12*time.Millisecond || events[0].To != "OPEN" {
			t.Errorf("%s: got %+v, %v", strategy, events, err)
		}
	}
}

func TestRoutesOfAGatewayThatIsNotVerbose(t *testing.T) {
	got, err := answering(t, "/gateway/routes", `[{"route_id":"r","order":0,"route_definition":{"id":"r","uri":"lb://s",
		"predicates":[{"name":"Path","args":{"_genkey_0":"/a/**","_genkey_1":"/b"}},{"name":"Host","args":{"_genkey_0":"x"}}],
		"filters":[{"name":"CircuitBreaker","args":{"name":"outer","fallback-uri":"forward:/f"}},{"name":"CircuitBreaker","args":{"_genkey_0":"inner"}}]}}]`).Routes(t.Context())
	want := []Route{{ID: "r", URI: "lb://s", Predicate: "Paths: [/a/**, /b], match trailing slash: true && Host", Breakers: []string{"outer", "inner"}, Fallback: true}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err = answering(t, "/gateway/routes", `[{"route_id":"java","route_object":{"predicate":"Paths: [/a]"}}]`).Routes(t.Context())
	if !strings.Contains(fmt.Sprint(err), "actuator.verbose.enabled=true") {
		t.Errorf("got %v", err)
	}
}

func TestAPostThatIsForbiddenNamesCSRF(t *testing.T) {
	client := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }, Options{})
	if err := client.Reset(t.Context(), "a"); !strings.Contains(fmt.Sprint(err), "CSRF") {
		t.Errorf("got %v", err)
	}
	if _, err := client.Breakers(t.Context()); err == nil || strings.Contains(err.Error(), "CSRF") {
		t.Errorf("a GET needs no CSRF token, but got %v", err)
	}
}
