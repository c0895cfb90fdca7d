// Package harness reads breakertest.yaml, which names the app under test and what surrounds it.
package harness

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

const (
	// DefaultPath is where commands look for the harness file.
	DefaultPath = "breakertest.yaml"
	// Gateway is the name by which scenarios and File.App refer to the app under test, gateway or not.
	Gateway = "gateway"
	// Registry is the name of the app that is the Eureka server.
	Registry = "eureka"
)

// File is a checked harness file. Its paths are absolute and its ${VARIABLES} are resolved.
type File struct {
	Path string
	// Gateway is the app under test. IsService says that the file gives it under service.
	Gateway   App
	IsService bool
	// Apps are Spring services that start only when a scenario asks. An app that is not
	// running is replaced by the mock of the same name, if there is one.
	Apps     map[string]App
	Mocks    map[string]Mock
	Services map[string]Service
	// Headers go with every request to the gateway.
	Headers http.Header
	// Token is nil unless the harness is to sign a token for those requests.
	Token    *Token
	Features []string
	// JREImage runs jars in the container runtime. It is empty if the file names none.
	JREImage string
	// JVM is ProductionJVM, QuickJVM, or empty to let each scenario's steps decide.
	JVM string
	// Traces is AllTraces, NoTraces, or else SampledTraces, which may be left empty.
	Traces string
	// Zipkin is the base URL of a server that gets the kept traces, if there is one.
	Zipkin string
	// Senders is nil if the file does not describe any.
	Senders *Senders
	// Secrets are the values that came from the environment into headers, properties, env,
	// commands and answers.
	Secrets []string
}

// The values of File.JVM.
const (
	ProductionJVM = "production"
	QuickJVM      = "quick"
)

// The values of File.Traces.
const (
	SampledTraces = "sampled"
	AllTraces     = "all"
	NoTraces      = "off"
)

// App is a Spring application. Exactly one of Jar, Image and URL is set, and URL only for the gateway.
type App struct {
	Jar, Image, URL string
	// AllowRemote permits load on a URL that is not on this machine. Load has enforced it.
	AllowRemote bool
	// CA is a PEM file of the authorities to trust for an https URL.
	CA       string
	Actuator Actuator
	// Config are the Spring files that are packaged with the app. They are read, not passed on.
	Config []string
	// ExternalConfig are Spring files that the app gets from outside in production, as from a
	// config server. They win over Config, and are passed to the app.
	ExternalConfig []string
	Profiles       []string
	// Properties have flat Spring keys, such as a.b[0].c.
	Properties  map[string]string
	Env         map[string]string
	SpringCloud string
	// Routes describe routes that are written in Java, which no config file shows.
	Routes []DeclaredRoute
	// WarmUp are requests, each "GET /path", that are sent straight to the app once it has started.
	WarmUp []string
}

// Actuator says how to reach an app's actuator.
type Actuator struct {
	// URLs include the base path, and there is one for each replica. They are only for a gateway that is given by URL.
	URLs    []string
	Headers http.Header
}

// DeclaredRoute is a route in Spring's own notation.
type DeclaredRoute struct {
	ID, URI string
	// Properties are all of the route's keys, flattened: id, uri, predicates[0], filters[0].name.
	Properties map[string]string
}

// Mock is a service that fails on command.
type Mock struct {
	// Addresses are those of the real service, each in the form that Address gives. The first
	// is always lb://<the mock's name>.
	Addresses []string
	// Properties point the apps at the mock. See Expand.
	Properties map[string]string
	// Answers are what the mock says when healthy, by answerkey.Key as written.
	Answers map[string]Answer
}

// Answer is a fixed reply. Its body may hold {url}, {host} and {port}; see Expand.
type Answer struct {
	Status  int
	Headers http.Header
	Body    string
}

// Service is something other than a mock that an app contacts, such as Redis. It is either Real
// or has an Image, a Command or both: containers use the image and processes the command.
type Service struct {
	Image string
	// Args replace the image's own arguments.
	Args []string
	// Port is where the image listens. A Command gets a free port as {port}, or else listens here.
	Port int
	// Command runs in the harness file's folder. See Expand.
	Command []string
	Env     map[string]string
	// Real services are neither started nor replaced, and requests do reach them.
	Real bool
	// Addresses are the route URIs that stand for this service, in the form that Address gives,
	// and any other places where an app may dial it, as tcp://host:port.
	Addresses []string
	// Properties point the apps at the service. See Expand.
	Properties map[string]string
}

// Key is the key under which the file gives the app under test, and so what messages call it.
func (f *File) Key() string {
	if f.IsService {
		return "service"
	}
	return Gateway
}

// App finds the gateway or one of the Apps by name.
func (f *File) App(name string) (App, bool) {
	if name == Gateway {
		return f.Gateway, true
	}
	app, ok := f.Apps[name]
	return app, ok
}

// AppNames lists the gateway and then the other apps, sorted.
func (f *File) AppNames() []string {
	return append([]string{Gateway}, slices.Sorted(maps.Keys(f.Apps))...)
}

// MockNames lists the mocks, sorted.
func (f *File) MockNames() []string { return slices.Sorted(maps.Keys(f.Mocks)) }

// ServiceNames lists the services, sorted.
func (f *File) ServiceNames() []string { return slices.Sorted(maps.Keys(f.Services)) }

// HasRealServices reports whether requests may reach something that the harness neither starts nor replaces.
func (f *File) HasRealServices() bool {
	return slices.ContainsFunc(f.ServiceNames(), func(name string) bool { return f.Services[name].Real })
}

// StandsFor names the mock, service or app that takes the place of a route's URI. That is the one
// with its address, or else the stand-in that has the URI's host as its name.
func (f *File) StandsFor(uri string) (string, bool) {
	address, err := Address(uri)
	if err != nil {
		return "", false
	}
	for name, mock := range f.Mocks {
		if slices.Contains(mock.Addresses, address) {
			return name, true
		}
	}
	for name, service := range f.Services {
		if slices.Contains(service.Addresses, address) {
			return name, true
		}
	}
	for _, name := range slices.Concat(f.MockNames(), f.ServiceNames(), f.AppNames()[1:]) {
		if strings.EqualFold(name, Host(address)) && !f.Services[name].Real {
			return name, true
		}
	}
	return "", false
}
