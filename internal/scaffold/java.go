package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/breakertest/breakertest/internal/bootjar"
)

// imageJava is the release in the container runtime's default image.
const imageJava = 21

// checkJava sees to it that a jar gets a Java that can run it.
func (d *draft) checkJava() {
	if d.jar == nil {
		return
	}
	needed := d.jar.Java()
	if needed > imageJava {
		d.JREImage = bootjar.JREImage(needed)
	}
	if home, release := installedJava(); release > 0 && release < needed {
		d.toDo("The jar needs Java %d, and the one in %s is %d. Point JAVA_HOME at a newer one, or run in containers.", needed, home, release)
	}
}

var javaVersion = regexp.MustCompile(`(?m)^JAVA_VERSION="(?:1\.)?(\d+)`)

// installedJava finds the one that the process runtime would start. Its release is 0 if its folder does not tell.
func installedJava() (home string, release int) {
	if home = os.Getenv("JAVA_HOME"); home == "" {
		program, _ := exec.LookPath("java")
		program, err := filepath.EvalSymlinks(program)
		if err != nil {
			return "", 0
		}
		home = filepath.Dir(filepath.Dir(program))
	}
	text, _ := os.ReadFile(filepath.Join(home, "release"))
	if match := javaVersion.FindSubmatch(text); match != nil {
		release, _ = strconv.Atoi(string(match[1]))
	}
	return home, release
}
