package system_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/steps/internal/system"
)

func TestAJarIsStaleOnlyIfItsConfigWasEditedSince(t *testing.T) {
	const packaged = "server.port: 1"
	dir := t.TempDir()
	jar, source := filepath.Join(dir, "app.jar"), filepath.Join(dir, "application.yml")
	file := testenv.Must(os.Create(jar))(t)
	archive := zip.NewWriter(file)
	for _, name := range []string{"BOOT-INF/lib/spring-boot-3.5.0.jar", "BOOT-INF/classes/application.yml"} {
		testenv.Must(testenv.Must(archive.Create(name))(t).Write([]byte(packaged)))(t)
	}
	testenv.Check(t, archive.Close())
	testenv.Check(t, file.Close())
	for _, c := range []struct {
		text  string
		later time.Duration
		stale bool
	}{{"server.port: 2", time.Hour, true}, {packaged, time.Hour, false}, {"server.port: '@port@'", -time.Hour, false}} {
		testenv.Check(t, os.WriteFile(source, []byte(c.text), 0o644))
		testenv.Check(t, os.Chtimes(source, time.Time{}, time.Now().Add(c.later)))
		config := testenv.Must(springconfig.Load(springconfig.Options{Paths: []string{source}}))(t)
		if got := system.Stale(jar, config); (got != "") != c.stale {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
