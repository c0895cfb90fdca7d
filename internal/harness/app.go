package harness

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func (r *reader) app(v value, underTest bool) App {
	var app App
	// written holds the keys whose validity depends on how the app is given.
	written := map[string]value{}
	var actuators []value
	known := fields{
		"jar":             func(v value) { app.Jar = r.jar(v) },
		"image":           func(v value) { app.Image = r.text(v) },
		"config":          func(v value) { app.Config = r.list(v, r.existingPath) },
		"external-config": func(v value) { app.ExternalConfig = r.list(v, r.existingPath) },
		"profiles":        func(v value) { app.Profiles = r.profiles(v) },
		"properties":      func(v value) { app.Properties = r.properties(v) },
		"env":             func(v value) { app.Env = r.environment(v) },
		"spring-cloud":    func(v value) { app.SpringCloud = r.text(v) },
		"warm-up":         func(v value) { app.WarmUp = r.list(v, r.request) },
		"actuator": func(v value) {
			r.block(v, fields{
				"url": func(v value) {
					written["actuator.url"] = v
					app.Actuator.URLs, actuators = r.actuatorURLs(v)
				},
				"headers": func(v value) { app.Actuator.Headers = r.headers(v) },
			})
		},
	}
	ways, kind := "jar and image", "gateway or service"
	if underTest {
		ways, kind = "jar, image and url", v.key
		known["url"] = func(v value) { app.URL, written["url"] = r.url(v), v }
		known["allow-remote"] = func(v value) { app.AllowRemote, written["allow-remote"] = r.boolean(v), v }
		known["ca"] = func(v value) { app.CA, written["ca"] = r.existingPath(v), v }
		known["routes"] = func(v value) { app.Routes = r.routes(v) }
	}
	r.block(v, known)

	given := slices.DeleteFunc([]string{app.Jar, app.Image, app.URL}, func(way string) bool { return way == "" })
	if len(given) != 1 {
		r.fail(v, "%s needs exactly one of %s, and has %d", v.key, ways, len(given))
	}
	for _, key := range []string{"actuator.url", "allow-remote", "ca"} {
		if at, ok := written[key]; ok && app.URL == "" {
			r.fail(at, "%s is only for a %s that is given by url; remove it", at.key, kind)
		}
	}
	if !app.AllowRemote {
		r.requireLocal(written["url"], app.URL, v.key)
		for i, address := range app.Actuator.URLs {
			r.requireLocal(actuators[i], address, v.key)
		}
	}
	return app
}

// jar resolves a * in the file's name, so that the harness file outlives the project's version.
func (r *reader) jar(v value) string {
	path := r.path(v)
	if !strings.Contains(filepath.Base(path), "*") {
		return path
	}
	jars := MatchJars(filepath.Dir(path), filepath.Base(path))
	if len(jars) > 1 {
		r.fail(v, "%s matches both %s and %s; clean the build folder, or name one", v.key, filepath.Base(jars[0]), filepath.Base(jars[1]))
	}
	return append(jars, path)[0]
}

var sideJar = regexp.MustCompile(`-(plain|sources|javadoc|tests|stubs)\.jar$`)

// MatchJars lists a folder's jars that match a pattern, less those that builds leave beside the real one.
func MatchJars(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	var jars []string
	for _, name := range names {
		if !sideJar.MatchString(name) {
			jars = append(jars, filepath.Join(dir, name))
		}
	}
	return jars
}

func (r *reader) requireLocal(v value, address, app string) {
	if parsed, err := url.Parse(address); address != "" && err == nil && !IsLocal(parsed.Hostname()) {
		r.fail(v, "%s points at %s, which is not this machine; scenarios send load and reset breakers, so add %s.allow-remote: true if it is yours to test", v.key, parsed.Hostname(), app)
	}
}

func (r *reader) url(v value) string {
	text := r.text(v)
	switch parsed, err := url.Parse(text); {
	case err != nil, parsed.Hostname() == "", parsed.Scheme != "http" && parsed.Scheme != "https":
		r.fail(v, "%s must be a URL such as http://localhost:8080", v.key)
	case parsed.User != nil:
		r.fail(v, "%s holds credentials, which reports would show; give an Authorization header instead", v.key)
	case strings.ContainsAny(text, "?#"):
		r.fail(v, "%s must have no query or fragment", v.key)
	}
	return strings.TrimRight(text, "/")
}

var requestLine = regexp.MustCompile(`^[A-Z]+ /\S*$`)

func (r *reader) request(v value) string {
	text := r.text(v)
	if !requestLine.MatchString(text) {
		r.fail(v, "%s must be a method and a path, such as GET /orders/1", v.key)
	}
	return text
}

func (r *reader) profiles(v value) []string {
	return strings.FieldsFunc(strings.Join(r.list(v, r.text), ","), func(c rune) bool { return c == ',' || c == ' ' })
}

func (r *reader) routes(v value) []DeclaredRoute {
	var routes []DeclaredRoute
	r.items(v, func(item value) {
		r.block(item, fields{"id": ignore, "uri": ignore, "predicates": ignore, "filters": ignore, "metadata": ignore, "order": ignore})
		flat := r.properties(item)
		route := DeclaredRoute{ID: flat["id"], URI: flat["uri"], Properties: flat}
		if route.ID == "" || route.URI == "" {
			r.fail(item, "%s needs the id and the uri that the route has in Java", item.key)
		}
		if slices.ContainsFunc(routes, func(other DeclaredRoute) bool { return other.ID == route.ID }) {
			r.fail(item, "the route %q is declared twice; keep one", route.ID)
		}
		routes = append(routes, route)
	})
	return routes
}

func ignore(value) {}
