package springconfig

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Release is a Spring Cloud release train.
type Release struct {
	// Name is such as "2025.0" or "2025.0.1".
	Name string
	// Source is the build file and line that name the release, "given" or "assumed".
	Source string
	// train is 20250 for 2025.0. patch is -1 when only the train is known.
	train, patch int
	// breakerTrain differs from train when the build pins the gateway to another release than its BOM's.
	breakerTrain int
}

const (
	train2022_0 = 20220
	train2023_0 = 20230
	train2025_0 = 20250
	train2025_1 = 20251

	assumedRelease = "2025.0"
)

func (r Release) String() string { return r.Name }

// Assumed reports whether nothing named the release.
func (r Release) Assumed() bool { return r.Source == "assumed" }

// NamedConfigsInherit reports whether a breaker config with no base-config inherits configs.default.
// That ended with Resilience4j 2.3, which came with Spring Cloud 2025.1.
func (r Release) NamedConfigsInherit() bool { return r.breakerTrain < train2025_1 }

var (
	calendarRelease = regexp.MustCompile(`^(20[2-9]\d)\.(\d)(?:\.(\d{1,3}|x))?(?:[-.][A-Za-z][\w.-]*)?$`)
	namedRelease    = regexp.MustCompile(`^(Finchley|Greenwich|Hoxton)(\.[\w-]+)?$`)
)

func parseRelease(name, source string) (Release, bool) {
	release := Release{Name: name, Source: source, patch: -1}
	match := calendarRelease.FindStringSubmatch(name)
	if match == nil {
		return release, namedRelease.MatchString(name)
	}
	release.train, _ = strconv.Atoi(match[1] + match[2])
	release.breakerTrain = release.train
	if patch, err := strconv.Atoi(match[3]); err == nil {
		release.patch = patch
	}
	return release, true
}

func chooseRelease(given string, p project) (Release, error) {
	if given = strings.TrimSpace(given); given != "" {
		release, ok := parseRelease(given, "given")
		if !ok {
			return release, fmt.Errorf("%q is no Spring Cloud release; write one such as 2025.0 (Boot 3.5) or 2025.1 (Boot 4)", given)
		}
		return release, nil
	}
	if p.release.Name != "" {
		return p.release, nil
	}
	release, _ := parseRelease(assumedRelease, "assumed")
	return release, nil
}
