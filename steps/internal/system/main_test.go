package system_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// The test binary doubles as the programs that the tests start.
func TestMain(m *testing.M) {
	switch {
	case filepath.Base(os.Args[0]) == "java":
		fakeJava()
	case os.Getenv("LISTEN") != "":
		fmt.Println(http.ListenAndServe(os.Getenv("LISTEN"), http.NotFoundHandler()))
	default:
		os.Exit(m.Run())
	}
}

// load reads a harness file's text, in a folder of its own that also holds further files.
func load(t *testing.T, text string, namesAndContents ...string) *harness.File {
	t.Helper()
	dir := t.TempDir()
	files := append(namesAndContents, harness.DefaultPath, text)
	for i := 0; i < len(files); i += 2 {
		testenv.Check(t, os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644))
	}
	return testenv.Must(harness.Load(filepath.Join(dir, harness.DefaultPath)))(t)
}

func launcher(t testing.TB, options system.Options) *system.Launcher {
	t.Helper()
	l := testenv.Must(system.NewLauncher(t.Context(), options))(t)
	t.Cleanup(func() { testenv.Check(t, l.Close()) })
	return l
}

func start(t testing.TB, l *system.Launcher, setup system.Setup) *system.System {
	t.Helper()
	s := testenv.Must(l.Start(t.Context(), setup))(t)
	t.Cleanup(func() { testenv.Check(t, s.Close()) })
	return s
}

var client = http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}

// fetch gives status 0 if nothing answers.
func fetch(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := client.Get(url)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(testenv.Must(io.ReadAll(response.Body))(t))
}
