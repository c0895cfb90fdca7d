package scaffold

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/bootjar"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// code is the app's own: its Java and Kotlin sources, and then the classes in its jar.
type code []unit

type unit struct {
	// file is a source's path as the harness file would name it, or a class's in the jar.
	file string
	// text is a source without its comments, or a class's constants, each in quotes on a line of its own.
	text     string
	compiled bool
	// feign has the elements of a class's @FeignClient.
	feign map[string]string
}

func readCode(m module, jar *bootjar.Jar) code {
	var all code
	root := filepath.Join(m.dir, "src/main")
	sources := os.DirFS(root)
	// The walk skips what it cannot read, and so ends without an error.
	_ = fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if extension := filepath.Ext(path); err == nil && entry.Type().IsRegular() && (extension == ".java" || extension == ".kt") {
			text, _ := fs.ReadFile(sources, path)
			all = append(all, unit{file: m.relative(filepath.Join(root, path)), text: springconfig.WithoutComments(string(text))})
		}
		return nil
	})
	if jar != nil {
		for class := range jar.Classes() {
			all = append(all, unit{
				file: class.Name, text: `"` + strings.Join(class.Constants, "\"\n\"") + `"`, compiled: true,
				feign: class.Annotations["org/springframework/cloud/openfeign/FeignClient"],
			})
		}
	}
	return all
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// with keeps the units that mention any of the texts.
func (c code) with(texts ...string) code {
	return slices.DeleteFunc(slices.Clone(c), func(u unit) bool { return !containsAny(u.text, texts...) })
}

func (c code) sources() code {
	return slices.DeleteFunc(slices.Clone(c), func(u unit) bool { return u.compiled })
}

func (c code) mentions(texts ...string) bool { return len(c.with(texts...)) > 0 }

// find gives every match with its groups.
func (c code) find(pattern *regexp.Regexp) [][]string {
	var matches [][]string
	for _, u := range c {
		matches = append(matches, pattern.FindAllStringSubmatch(u.text, -1)...)
	}
	return matches
}

// stringOf gives the value of a string in quotes, or of a constant or an injected field by its name.
// A field's value is its placeholder. It is empty for any other expression.
func (c code) stringOf(expression string) string {
	expression = strings.TrimSpace(expression)
	if match := wholeString.FindStringSubmatch(expression); match != nil {
		return strings.ReplaceAll(match[1], `\$`, "$")
	}
	match := qualifiedName.FindStringSubmatch(expression)
	if match == nil {
		return ""
	}
	name := match[1]
	declaration := regexp.MustCompile(`@Value\s*\(\s*("[^"]*")\s*\)[\w\s]*\s` + name + `\b|\b` + name + `\s*(?::\s*String\s*)?=\s*("[^"\n]*")\s*(?:;|\n)`)
	for _, found := range c.with(name).find(declaration) {
		return c.stringOf(cmp.Or(found[1], found[2]))
	}
	return ""
}

var (
	wholeString   = regexp.MustCompile(`^"([^"]*)"$`)
	qualifiedName = regexp.MustCompile(`^(?:\w+\.)*([A-Za-z_]\w*)$`)
	// placeholder gives a name and, after its colon, a default.
	placeholder = regexp.MustCompile(`\$\{([\w.\[\]-]+)(:[^{}]*)?\}`)
	// injected is a placeholder that Spring fills in, unlike a Kotlin template or a group of a rewrite.
	injected = regexp.MustCompile(`@Value\s*\(\s*(?:value\s*=\s*)?"\\?([^"]*)"`)
)

// resolve fills in the placeholders that have a value or a default.
func (d *draft) resolve(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(whole string) string {
		match := placeholder.FindStringSubmatch(whole)
		if setting, ok := d.config.Lookup(match[1]); ok {
			return setting.Value
		}
		if fallback, ok := strings.CutPrefix(match[2], ":"); ok {
			return fallback
		}
		return whole
	})
}

var logURL = regexp.MustCompile(`(?i)(?:<url>\s*|\b(?:url|defaultValue)=")(?:\$\{[\w.]+:-)?(https?://[\w.-]+(?::\d+)?)`)

// logAddresses are those to which Logback or Log4j send the app's logs.
func (m module) logAddresses() []string {
	var urls []string
	folder := os.DirFS(filepath.Join(m.dir, resources))
	names, _ := fs.Glob(folder, "log*.xml")
	for _, name := range names {
		text, _ := fs.ReadFile(folder, name)
		for _, match := range logURL.FindAllSubmatch(text, -1) {
			urls = append(urls, string(match[1]))
		}
	}
	return urls
}
