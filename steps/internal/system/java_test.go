package system

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/testenv"
)

// appFor has a jar with one empty class, compiled for a Java release.
func appFor(t *testing.T, release byte) harness.App {
	file := testenv.Must(os.Create(filepath.Join(t.TempDir(), "app.jar")))(t)
	defer file.Close()
	jar := zip.NewWriter(file)
	testenv.Must(jar.Create("BOOT-INF/lib/spring-boot-3.5.1.jar"))(t)
	class := append([]byte{0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 44 + release, 0, 1}, make([]byte, 14)...)
	testenv.Must(testenv.Must(jar.Create("BOOT-INF/classes/App.class"))(t).Write(class))(t)
	testenv.Check(t, jar.Close())
	return harness.App{Jar: file.Name()}
}

func TestJREImageSuitsTheNewestJarUnlessOneIsNamed(t *testing.T) {
	t.Setenv("BREAKERTEST_JRE_IMAGE", "")
	for release, want := range map[byte]string{17: "21", 21: "21", 22: "25", 25: "25", 26: "26"} {
		file := &harness.File{Gateway: appFor(t, 17), Apps: map[string]harness.App{"orders": appFor(t, release)}}
		if got := jreImage(file); got != "eclipse-temurin:"+want+"-jre" {
			t.Errorf("Java %d got %s", release, got)
		}
		if file.JREImage = "ours:1"; jreImage(file) != "ours:1" {
			t.Errorf("the named image gave way to %s", jreImage(file))
		}
	}
}

func TestJVMThatIsTooOldGetsARemedy(t *testing.T) {
	err := errors.New("UnsupportedClassVersionError: App has been compiled by a more recent version of the Java Runtime (class file version 69.0), this")
	testenv.WantError(t, withJavaRemedy(err, "container"), "needs Java 25", "eclipse-temurin:25-jre")
	testenv.WantError(t, withJavaRemedy(err, "process"), "needs Java 25", "JAVA_HOME")
}
