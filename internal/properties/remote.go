package properties

import "strings"

const configServer = "a config server"

// findRemoteConfig notes the imports that couldn't be read, and the config servers of the bootstrap era.
func (s *Set) findRemoteConfig(imports []Unknown) {
	for _, key := range []string{"spring.cloud.config.uri", "spring.cloud.config.discovery.enabled", "spring.cloud.nacos.config.server-addr"} {
		if n := s.Root.At(key); n.Text() != "" && !IsFalse(n.Text()) && strings.Contains(n.Origin.File, "bootstrap") {
			imports = append(imports, Unknown{configServer, n.Origin})
		}
	}
	for _, source := range imports {
		if source.What == configServer && IsFalse(s.Root.At("spring.cloud.config.enabled").Text()) {
			continue
		}
		if s.remote == nil {
			s.remote = &source
		}
		s.Unknowns = append(s.Unknowns, Unknown{source.What + " may add keys and override these", source.Origin})
	}
}

// Remote returns the config server or unreadable import that may override the files, if there is one.
func (s *Set) Remote() (Unknown, bool) {
	if s.remote == nil {
		return Unknown{}, false
	}
	return *s.remote, true
}
