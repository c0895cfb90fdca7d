package system

import (
	"maps"
	"reflect"
	"slices"
)

// ActuatorURL is where the harness reaches the app's actuator.
func (a *App) ActuatorURL() string { return a.actuatorURL }

// MockURLs are those of a mock's instances, as the apps see them.
func (s *System) MockURLs(name string) (urls []string) {
	for _, at := range s.places.Mocks[name] {
		urls = append(urls, urlOf(at))
	}
	return urls
}

// Difference names something in which two setups with different keys differ.
func (s Setup) Difference(other Setup) string {
	a, b := s.normal(), other.normal()
	switch {
	case !slices.Equal(a.Registered, b.Registered):
		return "what is registered with Eureka"
	case !slices.Equal(a.appNames(), b.appNames()):
		return "which apps run"
	case !maps.Equal(a.Instances, b.Instances):
		return "the mocks' instances"
	case !slices.Equal(a.Links, b.Links):
		return "its links"
	case !maps.EqualFunc(a.Apps, b.Apps, func(x, y AppSetup) bool { return slices.Equal(x.Profiles, y.Profiles) }):
		return "its profiles"
	case !reflect.DeepEqual(a.Apps, b.Apps):
		return "its overlays or routes"
	}
	return "how the JVM is tuned"
}
