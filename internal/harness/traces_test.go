package harness

import (
	"strings"
	"testing"
)

func TestTheKeysOfTraces(t *testing.T) {
	for text, want := range map[string]string{
		"zipkin: http://localhost:9411/zipkin/":                 " http://localhost:9411",
		"zipkin: http://zipkin":                                 " http://zipkin",
		"traces: ALL\nzipkin: https://z.example/a/api/v2/spans": "all https://z.example/a",
		"zipkin: localhost:9411":                                "breakertest.yaml:2: zipkin must be a URL",
		"zipkin: http://me:pw@localhost:9411":                   "breakertest.yaml:2: zipkin holds credentials",
		"traces: some":                                          "breakertest.yaml:2: traces must be one of sampled, all, off",
		"traces: off\nzipkin: http://localhost:9411":            "breakertest.yaml:3: with traces: off",
	} {
		file, err := loadText(t, "gateway: {jar: g.jar}\n"+text)
		if err != nil && !strings.HasPrefix(err.Error(), want) || err == nil && file.Traces+" "+file.Zipkin != want {
			t.Errorf("%q gives %+v and %v, want %q", text, file, err, want)
		}
	}
}
