package wiring

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// realSockets has where the real services are. What the harness file gives as their addresses is
// taken as it is. What is only inferred from settings never includes the address of a stand-in.
func (w *Wiring) realSockets(standIns owners) owners {
	all, settings := owners{}, w.settings()
	for _, name := range w.file.ServiceNames() {
		service := w.file.Services[name]
		if !service.Real {
			continue
		}
		inferred := mentions(sortedLayer(service.Properties))
		for _, address := range service.Addresses {
			if s, ok := socketOf(address); ok {
				all[s] = name
			} else {
				inferred = append(inferred, w.listedInstances(harness.Host(address))...)
			}
		}
		if len(service.Addresses) == 0 {
			inferred = append(inferred, unaddressed(name, settings)...)
		}
		for _, m := range inferred {
			if _, replaced := standIns.find(m.socket); !replaced {
				all.add(m.socket, name)
			}
		}
	}
	return all
}

// notDialled are settings whose hosts are the app's own, or would carry any connection past the fence.
var notDialled = regexp.MustCompile(`(?i)proxy|^(server|management\.server|eureka|spring\.cloud\.(gateway|discovery))\.`)

// settings are the app's, from its config files, the harness file and its environment.
func (w *Wiring) settings() layer {
	var all layer
	for _, variable := range sortedLayer(w.app.Env) {
		all.set(strings.ReplaceAll(strings.ToLower(variable.Key), "_", "."), variable.Value)
	}
	if w.config != nil {
		all = append(all, w.config.Under("")...)
	}
	return slices.DeleteFunc(all, func(p springconfig.Property) bool { return notDialled.MatchString(p.Key) })
}

// listedInstances are those that the simple discovery client has for a service.
func (w *Wiring) listedInstances(service string) []mention {
	if w.config == nil {
		return nil
	}
	var found []mention
	for _, spelling := range w.config.Names(simpleInstances) {
		if strings.EqualFold(spelling, service) {
			found = append(found, mentions(w.config.Under(springconfig.Child(simpleInstances, spelling)))...)
		}
	}
	return found
}

// unaddressed finds a real service that has no addresses. It may be any store that the settings name,
// or be at its default port. It is a web address only if the key or the host bears its name.
func unaddressed(name string, settings layer) []mention {
	name = strings.ToLower(name)
	found := slices.DeleteFunc(mentions(settings), func(m mention) bool {
		return m.web && !slices.Contains(words(m.key), name) && !slices.Contains(strings.Split(m.host, "."), name)
	})
	if port := defaultPort(name); port != "" {
		found = append(found, mention{socket: socket{"localhost", port}})
	}
	return found
}

// mention is a socket that a setting names.
type mention struct {
	socket
	key string
	web bool
}

var (
	hostKey = regexp.MustCompile(`(?i)^(.*?)host(-?name)?$`)
	portKey = regexp.MustCompile(`(?i)^(.*?)port$`)
	// serversKey holds hosts that may come without ports.
	serversKey = regexp.MustCompile(`(?i)(servers|brokers|nodes|addresses|hosts|contact[-.]?points)(\[\d+\])?$`)
	// storeURL gives the schemes and the hosts of jdbc:postgresql://a,b/db and redis://user:secret@a:1.
	storeURL  = regexp.MustCompile(`(?i)([a-z][a-z0-9+:-]*)://(?:[^/?#;\s]*@)?((?:[\w.\[\]:-]+,)*[\w.\[\]:-]+)`)
	oracleURL = regexp.MustCompile(`(?i)^(jdbc:oracle):[^@]*@(?:tcps?:)?(?://)?([\w.-]+(?::\d+)?)`)
	server    = regexp.MustCompile(`^([\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?$`)
	webScheme = regexp.MustCompile(`(?i)^(https?|wss?)$`)
	// localScheme names something other than a socket.
	localScheme = regexp.MustCompile(`(?i)\b(lb|file|classpath|mem|configserver)\b`)
	portNumber  = regexp.MustCompile(`^\d{1,5}$`)
)

func mentions(settings layer) []mention {
	var found []mention
	for _, setting := range settings {
		key, value := setting.Key, strings.TrimSpace(setting.Value)
		// add takes hosts with or without ports. One with no known port is open on all, unless it is this machine.
		add := func(servers, port string, web bool) {
			for item := range strings.SplitSeq(servers, ",") {
				match := server.FindStringSubmatch(strings.TrimSpace(item))
				if match == nil {
					continue
				}
				if s := newSocket(match[1], cmp.Or(match[2], port, anyPort)); s.port != anyPort || !harness.IsLocal(s.host) {
					found = append(found, mention{s, key, web})
				}
			}
		}
		switch urls := findURLs(value); {
		case len(urls) > 0:
			for _, url := range urls {
				if !localScheme.MatchString(url.scheme) {
					add(url.servers, defaultPort(url.scheme), webScheme.MatchString(url.scheme))
				}
			}
		case hostKey.MatchString(key):
			if port := cmp.Or(settings.value(hostKey.ReplaceAllString(key, "${1}port")), defaultPort(key)); port != "" || strings.Contains(value, ":") {
				add(value, port, false)
			}
		case portKey.MatchString(key):
			if portNumber.MatchString(value) && defaultPort(key) != "" && !settings.namesHost(portKey.ReplaceAllString(key, "$1")) {
				add("localhost", value, false)
			}
		case serversKey.MatchString(key):
			add(value, cmp.Or(settings.value(serversKey.ReplaceAllString(key, "port")), defaultPort(key)), false)
		case strings.Contains(value, ":") && addressWord.MatchString(strings.ToLower(key)):
			add(value, "", false)
		}
	}
	return found
}

func (l layer) namesHost(prefix string) bool {
	return slices.ContainsFunc(l, func(p springconfig.Property) bool {
		return strings.HasPrefix(p.Key, prefix) && (hostKey.MatchString(p.Key) || serversKey.MatchString(p.Key))
	})
}

type foundURL struct{ scheme, servers string }

func findURLs(value string) []foundURL {
	if match := oracleURL.FindStringSubmatch(value); match != nil {
		return []foundURL{{match[1], match[2]}}
	}
	var urls []foundURL
	// A comma separates the hosts of one URL, and also whole URLs.
	for _, text := range strings.Fields(nextURL.ReplaceAllString(value, " $1")) {
		if match := storeURL.FindStringSubmatch(text); match != nil {
			urls = append(urls, foundURL{match[1], match[2]})
		}
	}
	return urls
}

var nextURL = regexp.MustCompile(`(?i),\s*([a-z][a-z0-9+_]*://)`)

var defaultPorts = map[string]string{
	"http": "80", "ws": "80", "https": "443", "wss": "443",
	"redis": "6379", "rediss": "6379", "valkey": "6379", "memcached": "11211",
	"postgres": "5432", "postgresql": "5432", "mysql": "3306", "mariadb": "3306",
	"sqlserver": "1433", "mssql": "1433", "oracle": "1521",
	"mongo": "27017", "mongodb": "27017", "cassandra": "9042", "elasticsearch": "9200", "neo4j": "7687", "bolt": "7687",
	"kafka": "9092", "rabbit": "5672", "rabbitmq": "5672", "amqp": "5672", "amqps": "5671", "activemq": "61616", "artemis": "61616",
	"ldap": "389", "ldaps": "636", "vault": "8200", "zipkin": "9411", "mail": "25",
}

// defaultPort is that of the first store or protocol that a name, key or scheme has among its words.
func defaultPort(text string) string {
	for _, word := range words(text) {
		if port, ok := defaultPorts[word]; ok {
			return port
		}
	}
	return ""
}

func words(text string) []string { return notInName.Split(strings.ToLower(text), -1) }
