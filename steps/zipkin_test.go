package steps

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/fixtures/spring"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

var zipkinJar = flag.String("zipkin", "", "the executable jar of the Zipkin server")

func TestTheRealZipkinHasTheTraceThatThePageLinksTo(t *testing.T) {
	if *zipkinJar == "" {
		t.Skip("make test-zipkin runs this")
	}
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	server := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-jar", *zipkinJar,
		"--armeria.ports[0].ip=127.0.0.1", fmt.Sprint("--armeria.ports[0].port=", address.Port), "--armeria.ports[0].protocols[0]=http")
	testenv.Check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	await := func(url string) (body string) {
		t.Helper()
		found, _ := poll.Holds(t.Context(), time.Minute, func() (bool, error) {
			response, err := http.Get(url)
			if err != nil {
				return false, nil
			}
			defer response.Body.Close()
			content, err := io.ReadAll(response.Body)
			body = string(content)
			return response.StatusCode == http.StatusOK, err
		})
		if !found {
			t.Fatalf("%s gives %q", url, body)
		}
		return body
	}
	zipkin := "http://" + address.String()
	await(zipkin + "/health")

	testenv.Check(t, spring.Build(t.Context(), spring.Options{}, "gateway"))
	reference := testenv.Must(spring.Unpack(spring.Options{}))(t)
	options := Options{Config: filepath.Join(t.TempDir(), "breakertest.yaml"), Runtime: "process", Paths: []string{"../features/traces.feature:10"}, Out: t.TempDir(), Output: io.Discard}
	harness := regexp.MustCompile(`jar: |config: \[`).ReplaceAllString(string(testenv.Must(os.ReadFile(reference))(t)), "${0}"+filepath.Dir(reference)+"/")
	testenv.Check(t, os.WriteFile(options.Config, []byte(harness+"zipkin: "+zipkin), 0o600))
	wantResults(t, options, record.Passed, nil)

	page := string(testenv.Must(os.ReadFile(filepath.Join(options.Out, "report.html")))(t))
	id := regexp.MustCompile(`"trace":"(\w+)"`).FindStringSubmatch(page)[1] + "0000000000"
	if !strings.Contains(page, zipkin+"/zipkin/traces/") || !strings.Contains(await(zipkin+"/zipkin/traces/"+id), "<title>Zipkin") {
		t.Error("the page has no link that leads to Zipkin's")
	}
	trace := await(zipkin + "/api/v2/trace/" + id)
	for _, query := range []string{
		`#(localEndpoint.serviceName=="breakertest")`, `#(kind=="SERVER")#|#(localEndpoint.serviceName=="gateway")`,
		`#(name=="breaker defaultlimitcb")`, `#(tags.outcome%"cut off*")#|#(localEndpoint.serviceName=="api-server")`,
	} {
		if !gjson.Get(trace, query).Exists() {
			t.Errorf("nothing matches %s in %s", query, trace)
		}
	}
}
