package routematch

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/testenv"
)

// gateway has a route r0, r1, ... for each text, which holds its predicates with " & " between
// them. A part that starts with a dot is a further key of the route.
func gateway(t interface{ Fatal(...any) }, routes ...string) *springconfig.Config {
	var text strings.Builder
	for i, route := range routes {
		key := fmt.Sprintf("spring.cloud.gateway.server.webflux.routes[%d]", i)
		fmt.Fprintf(&text, "%s.id=r%d\n%[1]s.uri=lb://service\n", key, i)
		for j, part := range strings.Split(strings.ReplaceAll(route, `\`, `\\`), " & ") {
			if !strings.HasPrefix(part, ".") {
				part = fmt.Sprintf(".predicates[%d]=%s", j, part)
			}
			fmt.Fprintln(&text, key+part)
		}
	}
	config, err := springconfig.Load(springconfig.Options{
		FS: fstest.MapFS{"application.properties": {Data: []byte(text.String())}}, Paths: []string{"application.properties"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestDeriveReachesTheLastRoute(t *testing.T) {
	for want, routes := range map[string][]string{
		"GET /api/probe":                     {"Path=/api/**"},
		"GET /":                              {"Path=/,/*.css"},
		"GET /probe.css":                     {"Path=/*.css"},
		"GET /o/1/probe/probe":               {`Path=/o/{id:\d+}/{part}/{*rest}`},
		"GET /caf%C3%A9":                     {"Path=/café"},
		"GET /b":                             {"Path=/a", "Path=/a,/b"},
		"GET /v/1":                           {"Path=/v/{name:[a-z]+}", "Path=/v/*"},
		"GET /d/probe/probe/probe":           {"Path=/d/*", "Path=/d/**"},
		"GET /ordered/probe":                 {"Path=/**", "Path=/ordered/** & .order=-1"},
		"GET /list":                          {".predicates[0].name=Path & .predicates[0].args.patterns[0]=/list"},
		"GET /now":                           {"Path=/now & After=2017-01-20T17:42:47.789-07:00[America/Denver]"},
		"GET /later":                         {"Path=/** & Before=1000", "Path=/later"},
		"GET /w":                             {"Path=/w & Weight=g,0", "Path=/w & Weight=g,5"},
		"GET /custom":                        {"Path=/other & Tenant=a", "Path=/custom"},
		"GET /q?colour=greep&debug=probe":    {"Query=colour,gree. & Path=/q & Query=debug"},
		"PUT /m":                             {"Path=/m & Method=DELETE,PUT"},
		"POST /r":                            {"Path=/r & Method=GET", "Path=/r"},
		"GET /probe Host:probe.example.test": {"Host=**.example.test"},
		"GET /probe X-Id:111 X-Kind:Bearer probe": {`Header=X-Id,\d{3} & Header=X-Kind,Bearer .+`},
		"GET /probe Cookie:a=probe; b=on":         {"Cookie=a,.* & Cookie=b,(?i)on"},
	} {
		config, id := gateway(t, routes...), fmt.Sprint("r", len(routes)-1)
		request, err := Derive(config, id)
		got := request.String()
		for _, name := range []string{"Cookie", "Host", "X-Id", "X-Kind"} {
			if value := request.Header.Get(name); value != "" {
				got += " " + name + ":" + value
			}
		}
		if matched, known := NewMatcher(config).Match(request); got != want || err != nil || matched != id || !known {
			t.Errorf("%q: got %q, %v, which matches %q; want %q", routes, got, err, matched, want)
		}
	}
}

func TestDeriveSaysWhatIsInTheWay(t *testing.T) {
	for want, routes := range map[string][]string{
		`the earlier route "r0" takes its requests, such as GET /a/probe`:   {"Path=/**", "Path=/a/**"},
		`"r0" may take its requests, depending on a Weight predicate`:       {"Path=/a & Weight=g,1", "Path=/b & Weight=g,1", "Path=/a"},
		"can evaluate its Tenant predicate (application.properties:4)":      {"Path=/a & Tenant=x"},
		"can evaluate its Header predicate":                                 {"Header=X,(?!a).*"},
		"can evaluate its Path predicate":                                   {"Path=${UNSET}/**"},
		"no request was found that meets its Before predicate (application": {"Path=/a & Before=2001-01-01T00:00:00Z"},
	} {
		if _, err := Derive(gateway(t, routes...), fmt.Sprint("r", len(routes)-1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want %q", routes, err, want)
		}
	}
	if _, err := DeriveFrom(gateway(t, "Method=GET"), "r0", Request{Method: "POST"}); err == nil {
		t.Error("derived a POST for a route that takes only GET")
	}
}

func TestCarriedHeadersCountAndAreKept(t *testing.T) {
	base := Request{Header: http.Header{"Authorization": {"Bearer real"}}}
	request, err := DeriveFrom(gateway(t, "Path=/a & Header=Authorization", "Path=/a,/b & Header=Authorization,Bearer .+ & Header=X-Id"), "r1", base)
	if err != nil || request.Path != "/b" || len(request.Header) != 1 || request.Header.Get("X-Id") == "" {
		t.Errorf("got %v with %v, %v", request, request.Header, err)
	}
	if _, err := DeriveFrom(gateway(t, "Header=Authorization,Basic .+"), "r0", base); err == nil {
		t.Error("a carried header was replaced")
	}
}

func TestMatch(t *testing.T) {
	config := gateway(t, "Path=/a/**", "Path=/b/{id}", "Path=/c,false", "Path=/d/{x:.+}", "Host=*.test", "Path=/e & RemoteAddr=10.0.0.0/8")
	for path, want := range map[string]string{
		"/a": "r0", "/a/": "r0", "/a/b/c?d": "r0", "/ab": "", "/b/1": "r1", "/b/1/": "r1", "/b/": "", "/b/1/2": "",
		"/c": "r2", "/c/": "", "/%63": "r2", "/d/x.y": "r3", "/d/x/y": "", "/e": "?", "/b/1%2F2": "?",
	} {
		got, known := NewMatcher(config).Match(Request{Method: http.MethodGet, Path: path})
		if !known {
			got = "?"
		}
		if got != want {
			t.Errorf("%s matches %q, want %q", path, got, want)
		}
	}
}

func TestExamplesMatchTheirExpression(t *testing.T) {
	atom := rapid.SampledFrom([]string{"a", `\d`, `\w`, ".", "[^a-z]", "[A-F0-9]", "(x|yz|)", `\.`, "(?<name>v[12])"})
	count := rapid.SampledFrom([]string{"", "*", "+", "?", "{3}", "{0,2}", "{2,}"})
	rapid.Check(t, func(t *rapid.T) {
		expression := ""
		for range rapid.IntRange(1, 5).Draw(t, "atoms") {
			expression += atom.Draw(t, "atom") + count.Draw(t, "count")
		}
		for variant := range fillers {
			if text := example(expression, variant); !regexp.MustCompile("^" + expression + "$").MatchString(text) {
				t.Fatalf("%q does not match %s", text, expression)
			}
		}
	})
}

// The bucket here follows the gateway's Redis script, which counts time in whole seconds.
func TestPacedRequestsNeverEmptyTheBucket(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate, burst := rapid.IntRange(1, 200).Draw(t, "rate"), rapid.IntRange(1, 200).Draw(t, "burst")
		cost := rapid.IntRange(1, burst).Draw(t, "cost")
		gap := Pace(gateway(t, fmt.Sprintf("Path=/a & .filters[0].name=RequestRateLimiter & %[1]s.replenishRate=%[2]d & %[1]s.burstCapacity=%[3]d & %[1]s.requestedTokens=%[4]d",
			".filters[0].args.redis-rate-limiter", rate, burst, cost)).Routes[0])
		now, tokens, refilled := time.Duration(rapid.Int64Range(0, 1e9).Draw(t, "start")), burst, 0
		for range 1000 {
			second := int(now / time.Second)
			tokens, refilled = min(burst, tokens+(second-refilled)*rate)-cost, second
			if tokens < 0 {
				t.Fatalf("refused at %v with a gap of %v", now, gap)
			}
			now += gap
		}
	})
	const two = "Path=/a & .filters[0].name=RequestRateLimiter & %[1]s.replenishRate=10 & %[1]s.burstCapacity=20 & " +
		".filters[1].name=RequestRateLimiter & %[2]s.replenishRate=5 & %[2]s.burstCapacity=10"
	if gap := Pace(gateway(t, fmt.Sprintf(two, ".filters[0].args.redis-rate-limiter", ".filters[1].args.redis-rate-limiter")).Routes[0]); gap != 600*time.Millisecond {
		t.Errorf("two limiters that share a bucket have a gap of %v", gap)
	}
	if gap := Pace(gateway(t, "Path=/a").Routes[0]); gap != 0 {
		t.Errorf("a route with no limiter has a gap of %v", gap)
	}
}

func BenchmarkMatchAgainst200Routes(b *testing.B) {
	routes := "spring.cloud.gateway.server.webflux.routes:\n"
	for i := range 200 {
		routes += fmt.Sprintf("  - {id: r%d, uri: 'lb://a', predicates: ['Path=/service%[1]d/**']}\n", i)
	}
	config := testenv.Must(springconfig.Load(springconfig.Options{Overlays: []string{routes}, SpringCloud: "2026.0"}))(b)
	for _, targets := range []int{2_500, 10_000} {
		b.Run(fmt.Sprint(targets), func(b *testing.B) {
			for b.Loop() {
				matcher := NewMatcher(config)
				for i := range targets {
					if id, _ := matcher.Match(Request{Method: http.MethodGet, Path: fmt.Sprintf("/service%d/%d", i%200, i)}); id != fmt.Sprint("r", i%200) {
						b.Fatalf("target %d takes %q", i, id)
					}
				}
			}
		})
	}
}
