// Package bootjar reads what a Spring Boot jar says about itself: its libraries and its config files.
package bootjar

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	libraryDir = "BOOT-INF/lib"
	// ClassesDir holds the application's own classes and resources.
	ClassesDir = "BOOT-INF/classes"
)

// Jar is an open Spring Boot jar.
type Jar struct {
	*zip.ReadCloser
	path string
	// versions has the version of each library, by artifact id.
	versions map[string]string
}

var libraryName = regexp.MustCompile(`^(.+?)-(\d+\.\d.*)\.jar$`)

// Open refuses a jar that `java -jar` would not start as a Spring Boot application.
func Open(name string) (*Jar, error) {
	archive, err := zip.OpenReader(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the jar is not built (%w); build it with `mvn package` or `gradle bootJar`", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a jar: %w", name, err)
	}
	jar := &Jar{ReadCloser: archive, path: name, versions: map[string]string{}}
	for _, entry := range archive.File {
		if match := libraryName.FindStringSubmatch(path.Base(entry.Name)); match != nil && path.Dir(entry.Name) == libraryDir {
			jar.versions[match[1]] = match[2]
		}
	}
	if !jar.Has("spring-boot") {
		archive.Close()
		return nil, fmt.Errorf("%s is not an executable Spring Boot jar; build it with spring-boot-maven-plugin, or with `gradle bootJar`", name)
	}
	return jar, nil
}

// Has reports whether the jar holds any of the libraries.
func (j *Jar) Has(artifacts ...string) bool { return j.version(artifacts...) != "" }

func (j *Jar) version(artifacts ...string) string {
	for _, artifact := range artifacts {
		if version, ok := j.versions[artifact]; ok {
			return version
		}
	}
	return ""
}

// BootAtLeast compares the jar's Spring Boot version.
func (j *Jar) BootAtLeast(major, minor int) bool {
	return slices.Compare(majorMinor(j.version("spring-boot")), []int{major, minor}) >= 0
}

func majorMinor(version string) []int {
	numbers := make([]int, 2)
	for i, part := range strings.SplitN(version+".", ".", 3)[:2] {
		numbers[i], _ = strconv.Atoi(part)
	}
	return numbers
}

// IsGateway reports whether the jar holds Spring Cloud Gateway, of either kind.
func (j *Jar) IsGateway() bool { return j.Has(webFluxGateway...) || j.IsWebMVC() }

var (
	webFluxGateway = []string{"spring-cloud-gateway-server-webflux", "spring-cloud-gateway-server", "spring-cloud-gateway-core"}
	webMVCGateway  = []string{"spring-cloud-gateway-server-webmvc", "spring-cloud-gateway-server-mvc"}
)

// IsWebMVC reports whether the jar holds the WebMVC gateway. It is false for a service.
func (j *Jar) IsWebMVC() bool { return j.Has(webMVCGateway...) }

// HasActuator reports whether the app can serve actuator endpoints.
func (j *Jar) HasActuator() bool { return j.Has("spring-boot-actuator-autoconfigure") }

var releaseOfCommons = map[[2]int]string{
	{4, 0}: "2022.0", {4, 1}: "2023.0", {4, 2}: "2024.0", {4, 3}: "2025.0", {5, 0}: "2025.1", {5, 1}: "2026.0",
}

// SpringCloud is the release train, such as 2025.0, or empty if the libraries don't tell.
func (j *Jar) SpringCloud() string {
	return releaseOfCommons[[2]int(majorMinor(j.version("spring-cloud-commons")))]
}

// HasConfig reports whether ClassesDir holds a config file, to be read through the Jar as an fs.FS.
func (j *Jar) HasConfig() bool {
	return slices.ContainsFunc(j.File, func(entry *zip.File) bool {
		dir, name := path.Split(entry.Name)
		return (dir == ClassesDir+"/" || dir == ClassesDir+"/config/") && configName.MatchString(name)
	})
}

var configName = regexp.MustCompile(`^application(-.+)?\.(ya?ml|properties)$`)

// Check says why scenarios cannot run against this jar, given as a service or as a gateway, and what to change.
func (j *Jar) Check(asService bool) error {
	problem := ""
	switch {
	case !j.BootAtLeast(3, 0):
		problem = fmt.Sprintf("is built on Spring Boot %s, and scenarios run only on Boot 3 and 4; "+
			"upgrade to Spring Boot 3 and Spring Cloud 2022.0 or later (explain and lint need no jar)", j.version("spring-boot"))
	case !asService && !j.IsGateway():
		problem = "holds no Spring Cloud Gateway; write service: in place of gateway: to test it as a plain service, or name the gateway module's jar"
	default:
		return nil
	}
	return fmt.Errorf("%s %s", j.path, problem)
}
