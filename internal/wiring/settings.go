package wiring

import (
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const (
	resourceServer = "spring.security.oauth2.resourceserver"
	issuerURI      = resourceServer + ".jwt.issuer-uri"
	keySetURI      = resourceServer + ".jwt.jwk-set-uri"
	introspection  = resourceServer + ".opaquetoken.introspection-uri"
)

var (
	plainURL  = regexp.MustCompile(`^(?i:https?)://[^/?#\s,]+([^\s,]*)$`)
	listIndex = regexp.MustCompile(`\[\d+\].*`)
)

// redirectSettings points every other setting that holds a mock's address at the mock, for routes
// and clients that are written in Java.
func (w *Wiring) redirectSettings(source *source, config *springconfig.Config) layer {
	all := addressable(config)
	// A load-balanced client takes a URL's host for a service's name, and would find none for the mock's.
	if slices.ContainsFunc(all, w.namesService) && source.jar != nil && source.jar.Mentions(balancedClients...) {
		all = slices.DeleteFunc(all, func(p springconfig.Property) bool { return w.namesService(p) && p.Key == outermostList(p.Key) })
	}
	redirected := map[string]bool{}
	for i, property := range all {
		name, path := standIn(w.file, property)
		if instances := w.places.instances(name); len(instances) > 0 && name != harness.Registry && !isOnlyCompared(config, property.Key) {
			all[i].Value, redirected[outermostList(property.Key)] = instances[0].url()+path, true
		}
	}
	return slices.DeleteFunc(all, func(p springconfig.Property) bool { return !redirected[outermostList(p.Key)] })
}

var (
	balancedClients = []string{"client/loadbalancer/LoadBalanced", "LoadBalancerExchangeFilterFunction", "LoadBalancedExchangeFilterFunction"}
	serviceURL      = regexp.MustCompile(`^(?i:https?)://([\w-]+)(/|$)`)
)

// namesService holds for a URL such as http://orders/v1, if discovery knows that name.
func (w *Wiring) namesService(property springconfig.Property) bool {
	match := serviceURL.FindStringSubmatch(property.Value)
	if match == nil || within(property.Key, "spring") || within(property.Key, "management") {
		return false
	}
	_, known := w.file.StandsFor("lb://" + match[1])
	return known
}

// addressable leaves out the settings whose addresses other layers see to.
func addressable(config *springconfig.Config) layer {
	return layer(config.Under("")).without(oldPrefix).without(simpleInstances).without("spring.config")
}

// isOnlyCompared holds for the issuer when a key set is given: it is then never contacted, only
// compared with the tokens' claim.
func isOnlyCompared(config *springconfig.Config, key string) bool {
	keySet, _ := config.Lookup(keySetURI)
	return keySet.Value != "" && springconfig.SameKey(key, issuerURI)
}

// standIn names what takes the place of the URL in a setting, if anything does, and gives the URL's path.
func standIn(file *harness.File, property springconfig.Property) (name, path string) {
	match := plainURL.FindStringSubmatch(property.Value)
	if match == nil {
		return "", ""
	}
	verifies := slices.ContainsFunc([]string{issuerURI, keySetURI, introspection}, func(key string) bool { return springconfig.SameKey(key, property.Key) })
	if verifies && file.Token != nil && file.Token.Issuer != "" {
		return file.Token.Issuer, match[1]
	}
	name, _ = file.StandsFor(strings.TrimSuffix(property.Value, match[1]))
	return name, match[1]
}

// outermostList is the key of the list that must be given whole to change a key, or else the key itself.
func outermostList(key string) string { return listIndex.ReplaceAllString(key, "") }

// IssuerAddress is a setting whose URL the mock issuer stands in for.
type IssuerAddress struct {
	Key, Value string
	// Redirected says that the app gets the mock's address in place of the URL's, with the same path.
	Redirected bool
}

// IssuerAddresses lists those of the app under test. It is empty if the config cannot be read.
func IssuerAddresses(file *harness.File) []IssuerAddress {
	source, err := openSource(file, harness.Gateway, Change{}, nominalPlaces(file))
	if err != nil {
		return nil
	}
	defer source.close()
	config, err := source.load(nil)
	if err != nil {
		return nil
	}
	var addresses []IssuerAddress
	for _, property := range addressable(config) {
		if name, _ := standIn(file, property); name == file.Token.Issuer {
			redirected := source.app.URL == "" && !isOnlyCompared(config, property.Key)
			addresses = append(addresses, IssuerAddress{property.Key, property.Value, redirected})
		}
	}
	return addresses
}
