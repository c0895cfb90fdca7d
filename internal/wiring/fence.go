package wiring

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/probe"
)

const anyPort = "*"

// socket is a host and a port, or anyPort, spelt as the fence spells them.
type socket struct{ host, port string }

func newSocket(host, port string) socket {
	host = strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	return socket{host, port}
}

func (s socket) String() string { return net.JoinHostPort(s.host, s.port) }

func (e Endpoint) socket() socket { return newSocket(e.Host, strconv.Itoa(e.Port)) }

// socketOf takes an address of the harness file. A balanced one has no socket.
func socketOf(address string) (socket, bool) {
	_, authority, _ := strings.Cut(address, "://")
	host, port, err := net.SplitHostPort(authority)
	return newSocket(host, port), err == nil
}

// owners names the mock, service or app that a socket belongs to.
type owners map[socket]string

// add leaves a socket with its first owner.
func (o owners) add(s socket, name string) {
	if _, taken := o[s]; !taken {
		o[s] = name
	}
}

func (o owners) find(s socket) (string, bool) {
	if name, ok := o[s]; ok {
		return name, true
	}
	name, ok := o[socket{s.host, anyPort}]
	return name, ok
}

// Fence leads each address that has a running stand-in to it, and lets the app reach nothing else but
// the parts of the system, the real services and its own endpoints.
func (w *Wiring) Fence(own ...Endpoint) probe.Fence {
	fence := probe.Fence{Redirects: map[string]string{}}
	standIns := w.standIns()
	for from, name := range standIns {
		if instances := w.places.instances(name); len(instances) > 0 {
			fence.Redirects[from.String()] = net.JoinHostPort(instances[0].Host, strconv.Itoa(instances[0].Port))
		}
	}
	allowed := w.realSockets(standIns)
	for _, name := range w.placeNames() {
		for _, instance := range w.places.instances(name) {
			allowed.add(instance.socket(), name)
		}
	}
	for _, endpoint := range own {
		// In a container, the app may have a port that is an upstream's on a developer's machine.
		if _, redirected := standIns[endpoint.socket()]; !redirected {
			allowed.add(endpoint.socket(), "")
		}
	}
	for s := range allowed {
		fence.Allowed = append(fence.Allowed, s.String())
	}
	slices.Sort(fence.Allowed)
	return fence
}

func (w *Wiring) placeNames() []string {
	return slices.Concat(w.file.MockNames(), w.file.ServiceNames(), slices.Sorted(maps.Keys(w.places.Apps)))
}

// standIns has every socket that something of ours takes the place of, whether or not that runs.
func (w *Wiring) standIns() owners {
	all := owners{}
	for _, name := range slices.Concat(w.file.MockNames(), w.file.ServiceNames(), w.file.AppNames()[1:]) {
		if w.file.Services[name].Real {
			continue
		}
		all.add(newSocket(name, anyPort), name)
		for _, address := range w.addressesOf(name) {
			if s, ok := socketOf(address); ok {
				all.add(s, name)
			}
		}
	}
	return all
}

func (w *Wiring) addressesOf(name string) []string {
	return slices.Concat(w.file.Mocks[name].Addresses, w.file.Services[name].Addresses)
}

// TLSHosts names the hosts that the app may ask a stand-in to prove that it is: those of the https
// addresses that are redirected.
func (w *Wiring) TLSHosts() []string {
	var hosts []string
	for _, name := range w.placeNames() {
		for _, address := range w.addressesOf(name) {
			if hasScheme(address, "https") && len(w.places.instances(name)) > 0 {
				hosts = append(hosts, harness.Host(address))
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// FencedUpstreams is Upstreams for an app that is fenced in. A route that ends at no stand-in can then
// do no harm, so it is a stray, with what to do about it. A route whose URI is hidden is left out.
func (w *Wiring) FencedUpstreams(routes []RunningRoute) (upstreams map[string]string, strays map[string]error) {
	upstreams, strays = map[string]string{}, map[string]error{}
	standIns := w.standIns()
	reals := w.realSockets(standIns)
	for _, route := range routes {
		if route.URI == "" {
			continue
		}
		name, err := w.fencedUpstream(route.URI, standIns, reals)
		if err != nil {
			strays[route.ID] = fmt.Errorf("route %q %w", route.ID, err)
		} else if name != "" {
			upstreams[route.ID] = name
		}
	}
	return upstreams, strays
}

func (w *Wiring) fencedUpstream(uri string, standIns, reals owners) (string, error) {
	name, err := w.upstream(uri)
	if err == nil {
		return name, nil
	}
	if isBalanced(uri) {
		if name, ok := w.file.StandsFor(uri); ok {
			return "", fmt.Errorf("spells its service %s, and the balancer minds case; in %s, rename the mock %q to match", harness.Host(uri), w.file.Path, name)
		}
		return "", err
	}
	address, _ := harness.Address(uri)
	s, ok := socketOf(address)
	if !ok {
		return "", err
	}
	if name, ok := reals[s]; ok {
		return name, nil
	}
	if name, ok := standIns.find(s); ok {
		if len(w.places.instances(name)) == 0 {
			return "", fmt.Errorf("goes to %q, which is not running; start it in the scenario, or add a mock of that name", name)
		}
		return name, nil
	}
	if name, ok := reals.find(s); ok {
		return name, nil
	}
	return "", noStandIn(w.file, uri)
}
