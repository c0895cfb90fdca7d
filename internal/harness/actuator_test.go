package harness

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func withActuators(urls string) (*File, error) {
	return Parse("breakertest.yaml", []byte("gateway:\n  url: http://localhost:8080\n  actuator:\n    url:"+urls))
}

func TestActuatorURLTakesOneOrAList(t *testing.T) {
	for urls, want := range map[string][]string{
		" http://localhost:1/actuator/":                               {"http://localhost:1/actuator"},
		" [http://localhost:1/a, http://localhost:1/b]":               {"http://localhost:1/a", "http://localhost:1/b"},
		" [http://a.example, http://b.example]\n  allow-remote: true": {"http://a.example", "http://b.example"},
	} {
		if file, err := withActuators(urls); err != nil || !slices.Equal(file.Gateway.Actuator.URLs, want) {
			t.Errorf("%s: got %+v, %v", urls, file, err)
		}
	}
}

func TestABadListOfActuatorsIsRefusedWithItsLine(t *testing.T) {
	const first = "\n      - http://localhost:80/actuator\n      - "
	var many string
	for port := range mostReplicas + 1 {
		many += fmt.Sprintf("\n      - http://localhost:%d", port+1)
	}
	for urls, want := range map[string]string{
		first + "http://b.example/actuator":  ":6: gateway.actuator.url[1] points at b.example",
		first + "HTTP://127.0.0.1/actuator/": ":6: gateway.actuator.url[1] is the same actuator as gateway.actuator.url[0]",
		first + "localhost:81":               ":6: gateway.actuator.url[1] must be a URL",
		first:                                ":6: gateway.actuator.url[1] is empty",
		" []":                                ":4: gateway.actuator.url is empty",
		many:                                 ":4: gateway.actuator.url lists 33 replicas",
	} {
		if _, err := withActuators(urls); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", urls, err, want)
		}
	}
}
