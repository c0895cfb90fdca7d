package wiring

import (
	"net"
	"strconv"

	"github.com/breakertest/breakertest/internal/harness"
)

// Endpoint is where something listens, as the app being wired sees it.
type Endpoint struct {
	Host string
	Port int
}

func (e Endpoint) url() string { return "http://" + net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) }

// Places says where the parts of a system listen, by their names in the harness file.
type Places struct {
	// Mocks has an endpoint for each instance.
	Mocks map[string][]Endpoint
	// Services and Apps hold those that run. A running app wins over a mock of its name.
	Services, Apps map[string]Endpoint
	// Registered are the mocks that are to be found through Eureka alone.
	Registered []string
}

// nominalPlaces puts everything at its own name, for reading a config before anything listens.
func nominalPlaces(file *harness.File) Places {
	const port = 80
	places := Places{Mocks: map[string][]Endpoint{}, Services: map[string]Endpoint{}}
	for name := range file.Mocks {
		places.Mocks[name] = []Endpoint{{name, port}}
	}
	for name := range file.Services {
		places.Services[name] = Endpoint{name, port}
	}
	return places
}

func (p Places) instances(name string) []Endpoint {
	if endpoint, ok := p.Apps[name]; ok {
		return []Endpoint{endpoint}
	}
	if endpoint, ok := p.Services[name]; ok {
		return []Endpoint{endpoint}
	}
	return p.Mocks[name]
}

// pointers are the properties by which the harness file points apps at its mocks and services.
func (p Places) pointers(file *harness.File) map[string]string {
	all := map[string]string{}
	add := func(name string, properties map[string]string, real bool) {
		instances := p.instances(name)
		for key, value := range properties {
			if real {
				all[key] = value
			} else if len(instances) > 0 {
				all[key] = harness.Expand(value, instances[0].Host, instances[0].Port)
			}
		}
	}
	for _, name := range file.MockNames() {
		add(name, file.Mocks[name].Properties, false)
	}
	for _, name := range file.ServiceNames() {
		add(name, file.Services[name].Properties, file.Services[name].Real)
	}
	return all
}
