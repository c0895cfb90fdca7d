package system_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/steps/internal/system"
)

const ordersConfig = `
spring.cloud.gateway.server.webflux.routes:
  - id: orders
    uri: http://localhost:9001
    predicates: [Path=/orders/**]
`

// fakeGateway makes a launcher whose JVM is fakeJava, which misbehaves in ways that are slow or
// hard to get from a real one.
func fakeGateway(t *testing.T, act, moreYAML string) *system.Launcher {
	t.Helper()
	home := t.TempDir()
	t.Setenv("JAVA_HOME", home)
	t.Setenv("BREAKERTEST_CACHE", home)
	testenv.Check(t, os.Mkdir(filepath.Join(home, "bin"), 0o755))
	testenv.Check(t, os.Symlink(testenv.Must(os.Executable())(t), filepath.Join(home, "bin", "java")))

	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for _, library := range []string{"spring-boot-3.5.1", "spring-boot-actuator-autoconfigure-3.5.1", "spring-cloud-gateway-server-4.3.0", "spring-webflux-6.2.0"} {
		testenv.Must(archive.Create("BOOT-INF/lib/" + library + ".jar"))(t)
	}
	testenv.Check(t, archive.Close())

	file := load(t, fmt.Sprintf(`
gateway: {jar: gateway.jar, config: application.yml, env: {ACT: %q, PID_FILE: %q}}
mocks:
  orders:
    addresses: [http://localhost:9001]
    answers: {/self: {body: "{url}"}}
`, act, filepath.Join(home, "pid"))+moreYAML, "gateway.jar", jar.String(), "application.yml", ordersConfig)
	return launcher(t, system.Options{File: file, Runtime: "process"})
}

func fakeJava() {
	if os.Args[len(os.Args)-1] == "-version" {
		fmt.Println(`openjdk version "21.0.1"`)
		return
	}
	_ = os.WriteFile(os.Getenv("PID_FILE"), []byte(strconv.Itoa(os.Getpid())), 0o644)
	arguments, _ := os.ReadFile(strings.TrimPrefix(os.Args[1], "@"))
	var properties map[string]string
	for line := range strings.SplitSeq(string(arguments), "\n") {
		argument, _ := strconv.Unquote(line)
		if document, ok := strings.CutPrefix(argument, "-Dspring.application.json="); ok {
			_ = json.Unmarshal([]byte(document), &properties)
		}
	}
	serve := func(prefix string, handler http.Handler) {
		fmt.Println(http.ListenAndServe(properties[prefix+".address"]+":"+properties[prefix+".port"], handler))
	}

	app, actuator := http.NewServeMux(), http.NewServeMux()
	app.HandleFunc("/properties/{key}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, properties[r.PathValue("key")]) })
	app.HandleFunc("/exit", func(http.ResponseWriter, *http.Request) { fmt.Println("out of memory"); os.Exit(3) })
	uri := properties["spring.cloud.gateway.server.webflux.routes[0].uri"]
	actuator.HandleFunc("/actuator/gateway/routes", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `[{"route_id":"orders","uri":%q}]`, uri)
	})

	switch os.Getenv("ACT") {
	case "linger after failing":
		fmt.Print("noise\n****\nAPPLICATION FAILED TO START\n****\n\nDescription:\n\nA bean is missing.\n")
		time.Sleep(time.Hour)
	case "fail in a runner":
		actuator.HandleFunc("/actuator/health/readiness", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"status":"OUT_OF_SERVICE"}`)
			time.AfterFunc(200*time.Millisecond, func() {
				fmt.Print("Application run failed\nIllegalStateException: runner\n\tat a.B.c(B.java:1)\nCaused by: IOException: no key\n\t... 4 more\n")
				os.Exit(1)
			})
		})
	case "never listen":
		time.Sleep(time.Hour)
	case "lack an actuator":
		fmt.Println("Started Gateway in 0.1 seconds")
		serve("server", app)
	case "ignore our uri":
		uri = "http://localhost:9001"
	}
	go serve("server", app)
	serve("management.server", actuator)
}

// fakeJavaPID is 0 until a fake JVM has started.
func fakeJavaPID() int {
	text, _ := os.ReadFile(filepath.Join(os.Getenv("JAVA_HOME"), "pid"))
	pid, _ := strconv.Atoi(string(text))
	return pid
}
