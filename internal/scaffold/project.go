package scaffold

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/bootjar"
	"github.com/breakertest/breakertest/internal/harness"
)

const (
	resources = "src/main/resources"
	// moduleDepth is how far below the project's folder the app's module may lie.
	moduleDepth = 4
)

var (
	gradleFiles    = []string{"build.gradle", "build.gradle.kts"}
	gatewayStarter = regexp.MustCompile(`spring[-.]?cloud[-.]?(starter[-.]?)?gateway`)
	breakerStarter = regexp.MustCompile(`resilience4j|circuitbreaker`)
	skippedFolders = []string{"src", "target", "build", "node_modules", "out"}
)

// module is the folder of the app's build file, inside the project's folder root.
type module struct{ root, dir string }

// ModuleIn gives the folder of the app in a project: its own if it has config files, or else that of its one gateway or service.
func ModuleIn(root string) (string, error) {
	if len(configIn(root)) > 0 {
		return root, nil
	}
	m, err := findModule(root)
	return m.dir, err
}

// BuildCommand builds the jar of the project in a folder.
func BuildCommand(root string) string {
	m, err := findModule(root)
	if err != nil {
		m = module{root, root}
	}
	_, command := m.builder()
	return command
}

func findModule(root string) (module, error) {
	if len(configIn(filepath.Join(root, resources))) > 0 {
		return module{root, root}, nil
	}
	for _, kind := range []struct {
		plural     string
		dependency *regexp.Regexp
	}{{"gateways", gatewayStarter}, {"services with circuit breakers", breakerStarter}} {
		switch dirs := modulesWith(root, kind.dependency); {
		case len(dirs) > 1:
			return module{}, fmt.Errorf("%s holds several %s (%s); name the folder of the one to test", root, kind.plural, strings.Join(dirs, ", "))
		case len(dirs) == 1:
			return module{root, dirs[0]}, nil
		}
	}
	whole := module{root, root}
	if folder, _ := whole.builder(); len(configIn(root)) > 0 || len(harness.MatchJars(folder, "*.jar")) > 0 {
		return whole, nil
	}
	return module{}, fmt.Errorf("%s holds no Spring Cloud Gateway and no service: there is no application.yml or application.properties in it or in %s, "+
		"and no module depends on a gateway starter or on Resilience4j; name the folder that has the app's pom.xml or build.gradle", root, resources)
}

func modulesWith(root string, dependency *regexp.Regexp) []string {
	var dirs []string
	// The walk skips what it cannot read, and so ends without an error.
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil
		case path != "." && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(skippedFolders, entry.Name())), strings.Count(path, "/") >= moduleDepth:
			return fs.SkipDir
		}
		if dir := filepath.Join(root, path); exists(filepath.Join(dir, "src/main")) && dependency.MatchString(buildText(dir)) {
			dirs = append(dirs, dir)
		}
		return nil
	})
	return dirs
}

func buildText(dir string) string {
	var all []byte
	for _, name := range append([]string{"pom.xml"}, gradleFiles...) {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		all = append(all, text...)
	}
	return string(all)
}

var configName = regexp.MustCompile(`^(application|bootstrap)(-.+)?\.(ya?ml|properties)$`)

// configIn lists Spring's config files in a folder and in its config folder.
func configIn(dir string) []string {
	var files []string
	for _, folder := range []string{dir, filepath.Join(dir, "config")} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if configName.MatchString(entry.Name()) {
				files = append(files, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return files
}

// configFolder is empty for an app that is configured in Java alone.
func (m module) configFolder() string {
	for _, dir := range []string{filepath.Join(m.dir, resources), m.dir} {
		if len(configIn(dir)) > 0 {
			return dir
		}
	}
	return ""
}

// relative is a path as the harness file names it.
func (m module) relative(path string) string {
	root, _ := filepath.Abs(m.root)
	absolute, _ := filepath.Abs(path)
	if short, err := filepath.Rel(root, absolute); err == nil {
		return filepath.ToSlash(short)
	}
	return absolute
}

// builder gives the folder in which the module's jar appears, and the command that builds it.
func (m module) builder() (folder, command string) {
	tool := func(plain, wrapper string) string {
		if exists(filepath.Join(m.root, wrapper)) {
			return "./" + wrapper
		}
		return plain
	}
	isGradle := slices.ContainsFunc(gradleFiles, func(name string) bool { return exists(filepath.Join(m.dir, name)) })
	if isGradle && (!exists(filepath.Join(m.dir, "pom.xml")) || exists(filepath.Join(m.dir, "build/libs"))) {
		return filepath.Join(m.dir, "build/libs"), tool("gradle", "gradlew") + " bootJar"
	}
	return filepath.Join(m.dir, "target"), tool("mvn", "mvnw") + " -DskipTests package"
}

// findJar gives the value for gateway.jar, and the jar if one is built. A pattern outlives the
// project's version, so a name is given only where a pattern would match several.
func (m module) findJar() (value string, jar *bootjar.Jar, err error) {
	folder, command := m.builder()
	value = m.relative(filepath.Join(folder, "*.jar"))
	err = fmt.Errorf("The jar is not built yet. Build it with: %s", command)
	candidates := harness.MatchJars(folder, "*.jar")
	slices.SortStableFunc(candidates, func(a, b string) int { return modified(b).Compare(modified(a)) })
	for _, path := range candidates {
		if jar, err = bootjar.Open(path); err == nil {
			if len(candidates) > 1 {
				value = m.relative(path)
			}
			break
		}
	}
	return value, jar, err
}

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
