package system

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/bootjar"
	"github.com/breakertest/breakertest/internal/harness"
)

// jreImage is the one that the user names, or else one that is new enough for every jar.
func jreImage(file *harness.File) string {
	if named := cmp.Or(os.Getenv("BREAKERTEST_JRE_IMAGE"), file.JREImage); named != "" {
		return named
	}
	release := 0
	for _, name := range file.AppNames() {
		app, _ := file.App(name)
		if jar, err := bootjar.Open(app.Jar); err == nil { // A jar that cannot be read is reported when it is needed.
			release = max(release, jar.Java())
			jar.Close()
		}
	}
	return bootjar.JREImage(release)
}

var newerClass = regexp.MustCompile(`more recent version of the Java Runtime \(class file version (\d+)`)

// withJavaRemedy adds one to a start that failed because the JVM is older than a class, be it the app's or a library's.
func withJavaRemedy(err error, runtime string) error {
	match := newerClass.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	const majorOfJava0 = 44
	major, _ := strconv.Atoi(match[1])
	release := major - majorOfJava0
	if runtime == stack.Container {
		return fmt.Errorf("%w\nIt needs Java %d: name an image such as %s in BREAKERTEST_JRE_IMAGE, or else in jre-image", err, release, bootjar.JREImage(release))
	}
	return fmt.Errorf("%w\nIt needs Java %d: point JAVA_HOME at one, or use --runtime container", err, release)
}
