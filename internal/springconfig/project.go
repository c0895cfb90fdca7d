package springconfig

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/properties"
)

// project is what the build files around a config say.
type project struct {
	// dir holds the nearest build file or src/main.
	dir     string
	release Release
	// tokens are the Maven properties that fill in @tokens@.
	tokens map[string]string
	// mvc and flux say which gateway the module depends on.
	mvc, flux bool
	// These say what the module or a parent depends on. The starter is Resilience4j's own, for Spring Boot.
	hystrix, resilience4j, resilience4jStarter bool
	// pinsNewResilience4j is set when the build itself asks for 2.3 or later.
	pinsNewResilience4j bool
}

var buildFiles = []string{"pom.xml", "build.gradle", "build.gradle.kts", "gradle.properties", "gradle/libs.versions.toml"}

// projectLevels reaches from src/main/resources/config to the parent of a nested module.
const projectLevels = 8

func findProject(d properties.Disk, paths []string) (project, error) {
	for _, path := range paths {
		if _, err := d.Stat(path); err != nil {
			return project{}, properties.ReadError(path, err)
		}
	}
	for _, path := range paths {
		if !d.IsDir(path) {
			path = filepath.Dir(path)
		}
		if p := readProject(d, path); p.dir != "" {
			return p, nil
		}
	}
	return project{}, nil
}

func readProject(d properties.Disk, dir string) project {
	p := project{tokens: map[string]string{}}
	var bootLine Release
	var pins []buildFile
	for range projectLevels {
		if p.dir == "" && (d.IsDir(filepath.Join(dir, "src/main")) || slices.ContainsFunc(buildFiles, func(name string) bool {
			return d.Exists(filepath.Join(dir, name))
		})) {
			p.dir = dir
		}
		for _, name := range buildFiles {
			file := filepath.Join(dir, name)
			text, err := d.Text(file)
			if err != nil {
				continue
			}
			text = blankComments(text)
			p.readTokens(text)
			p.hystrix = p.hystrix || strings.Contains(text, "hystrix")
			p.resilience4j = p.resilience4j || strings.Contains(text, "resilience4j")
			p.resilience4jStarter = p.resilience4jStarter || strings.Contains(text, "resilience4j-spring")
			p.pinsNewResilience4j = p.pinsNewResilience4j || newResilience4j.MatchString(text)
			if dir == p.dir {
				pins = append(pins, buildFile{file, text})
				p.mvc = p.mvc || mvcStarter.MatchString(text)
				p.flux = p.flux || fluxStarter.MatchString(text)
			}
			if p.release.Name == "" {
				p.release = cloudRelease(file, text)
			}
			if bootLine.Name == "" {
				bootLine = releaseForBoot(file, text)
			}
		}
		parent := filepath.Join(dir, "..")
		if d.Exists(filepath.Join(dir, ".git")) || d.Identity(parent) == d.Identity(dir) {
			break
		}
		dir = parent
	}
	if p.release.Name == "" {
		p.release = bootLine
	}
	for _, file := range pins {
		p.followPin(file)
	}
	return p
}

var (
	buildComment = regexp.MustCompile(`(?s:<!--.*?-->)|(?m:^[ \t]*(//|#).*$)`)
	mvcStarter   = regexp.MustCompile(`starter-gateway-(server-web)?mvc\b`)
	fluxStarter  = regexp.MustCompile(`starter-gateway(-server-webflux)?[<"':]`)
	cloudVersion = regexp.MustCompile(`(?i:spring[-._]?cloud(?:[-._]?(?:dependencies|bom|release))?(?:[-._]?version)?(?:</artifactId>\s*<version)?)` +
		`[\s"'\]>=:,]+(20\d\d\.\d[\w.-]*|[A-Z][a-z]+\.[\w-]+)`)
	bootVersion     = regexp.MustCompile(`(?:spring-boot-starter-parent</artifactId>\s*<version>|org\.springframework\.boot["')\s]+version[\s("']+)(\d\.\d)\.`)
	newResilience4j = regexp.MustCompile(`(?i)resilience4j[\w.-]*(?:</artifactId>\s*<version)?[\s"'>=:,]+(?:2\.[3-9]|[3-9]\.\d)`)
	pomSection      = regexp.MustCompile(`(?s)<properties>.*?</properties>`)
	pomProperty     = regexp.MustCompile(`<([\w.-]+)>([^<$]*)</`)
	pomProfiles     = regexp.MustCompile(`(?s)<profiles>.*</profiles>`)
)

// blankComments removes comments and keeps line numbers.
func blankComments(text string) string {
	return buildComment.ReplaceAllStringFunc(text, func(comment string) string {
		return strings.Repeat("\n", strings.Count(comment, "\n"))
	})
}

func originAt(file, text string, offset int) Origin {
	return Origin{File: file, Line: 1 + strings.Count(text[:offset], "\n")}
}

func cloudRelease(file, text string) Release {
	for _, match := range cloudVersion.FindAllStringSubmatchIndex(text, properties.MaxDepth) {
		if release, ok := parseRelease(text[match[2]:match[3]], originAt(file, text, match[2]).Place()); ok {
			return release
		}
	}
	return Release{}
}

var trainForBoot = map[string]string{
	"2.4": "2020.0", "2.5": "2020.0", "2.6": "2021.0", "2.7": "2021.0", "3.0": "2022.0", "3.1": "2022.0",
	"3.2": "2023.0", "3.3": "2023.0", "3.4": "2024.0", "3.5": "2025.0", "4.0": "2025.1", "4.1": "2025.1", "4.2": "2026.0",
}

func releaseForBoot(file, text string) Release {
	match := bootVersion.FindStringSubmatchIndex(text)
	if match == nil {
		return Release{}
	}
	boot := text[match[2]:match[3]]
	release, _ := parseRelease(trainForBoot[boot], "Boot "+boot+" in "+originAt(file, text, match[2]).Place())
	return release
}

type buildFile struct{ name, text string }

var (
	gatewayPin = regexp.MustCompile(`spring-cloud-starter-gateway[\w-]*(?:</artifactId>\s*<version>\s*|:)(\$\{[\w.-]+\}|\d[\w.-]*)`)
	// trainForGateway goes by the gateway's major and minor version.
	trainForGateway = map[string]string{
		"2.2": "Hoxton", "3.0": "2020.0", "3.1": "2021.0", "4.0": "2022.0", "4.1": "2023.0", "4.2": "2024.0", "4.3": "2025.0", "5.0": "2025.1", "5.1": "2026.0",
	}
)

// followPin takes the release of a gateway whose version the module gives itself. The breakers keep the BOM's.
func (p *project) followPin(file buildFile) {
	match := gatewayPin.FindStringSubmatchIndex(file.text)
	if match == nil {
		return
	}
	version := file.text[match[2]:match[3]]
	if strings.HasPrefix(version, "$") {
		version = p.tokens[strings.Trim(version, "${}")]
	}
	source := "gateway " + version + ", pinned at " + originAt(file.name, file.text, match[2]).Place()
	pinned, known := parseRelease(trainForGateway[version[:min(len(version), len("4.3"))]], source)
	if !known || p.release.Name != "" && pinned.train == p.release.train {
		return
	}
	if p.release.Name != "" {
		pinned.Source, pinned.breakerTrain = source+" over the "+p.release.Name+" of "+p.release.Source, p.release.train
	}
	p.release = pinned
}

// readTokens keeps the properties of a pom that no Maven profile changes. A nearer pom wins.
func (p project) readTokens(text string) {
	profiles := pomProfiles.FindString(text)
	for _, match := range pomProperty.FindAllStringSubmatch(pomSection.FindString(pomProfiles.ReplaceAllString(text, "")), -1) {
		if _, taken := p.tokens[match[1]]; !taken && !strings.Contains(profiles, "<"+match[1]+">") {
			p.tokens[match[1]] = strings.TrimSpace(match[2])
		}
	}
}
