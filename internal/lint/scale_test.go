package lint

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/breakertest/breakertest/internal/explain"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// manyRoutes gives each route a breaker of its own, a misspelt instance and a few findings.
func manyRoutes(n int) fstest.MapFS {
	var routes, instances strings.Builder
	for i := range n {
		fmt.Fprintf(&routes, `    - id: route-%d
      uri: ${SERVICE_%[1]d:lb://service-%[1]d}
      predicates: [Path=/service-%[1]d/**]
      metadata: {response-timeout: 2000}
      filters:
        - name: CircuitBreaker
          args: {name: service%[1]dCB, fallbackUri: "forward:/fallback"}
`, i)
		fmt.Fprintf(&instances, "    servce%dCB: {base-config: default, sliding-window-size: 10}\n", i)
	}
	text := "spring.cloud.gateway:\n  default-filters: [Retry=2]\n  routes:\n" + routes.String() +
		"resilience4j.circuitbreaker:\n  configs.default.minimum-number-of-calls: 5\n  instances:\n" + instances.String()
	return fstest.MapFS{"application.yml": {Data: []byte(text)}}
}

func BenchmarkRoutes(b *testing.B) {
	for _, n := range []int{500, 5000} {
		fsys := manyRoutes(n)
		b.Run(fmt.Sprint("lint/", n), func(b *testing.B) {
			for b.Loop() {
				config := load(b, fsys, ".")
				if err := WriteText(io.Discard, config, Check(config)); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("explain/", n), func(b *testing.B) {
			for b.Loop() {
				if err := explain.Of(load(b, fsys, ".")).WriteText(io.Discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// FuzzConfig takes any file through reading, linting and explaining.
func FuzzConfig(f *testing.F) {
	for _, rule := range Rules() {
		fsys, _ := fixture(f, rule)
		for name, file := range fsys {
			f.Add(file.Data, strings.HasSuffix(name, ".properties"), strings.HasPrefix(name, "o"))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, properties, newer bool) {
		options := springconfig.Options{Paths: []string{"a.yml"}}
		if properties {
			options.Paths[0] = "a.properties"
		}
		if newer {
			options.SpringCloud = "2025.1"
		}
		options.FS = fstest.MapFS{options.Paths[0]: {Data: data}}
		config, err := springconfig.Load(options)
		if err != nil {
			return
		}
		for _, finding := range Check(config) {
			if finding.File == "" || finding.Line < 1 || finding.Fix == "" {
				t.Errorf("no place or no fix: %s", finding)
			}
		}
		explanation := explain.Of(config)
		if err := explanation.WriteText(io.Discard); err != nil {
			t.Error(err)
		}
		if err := explanation.WriteJSON(io.Discard); err != nil {
			t.Error(err)
		}
	})
}
