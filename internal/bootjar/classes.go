package bootjar

import (
	"iter"
	"slices"
	"strings"
)

// Class is what one of the application's own class files says without being run.
type Class struct {
	Name string
	// Java is the oldest release that can load it, such as 17.
	Java int
	// Constants are its strings, and the names of all that it refers to, in the file's order.
	Constants []string
	// Annotations are those on the class itself, by type, such as org/example/Marker. Each has its
	// elements that are single strings.
	Annotations map[string]map[string]string
}

// Classes yields those under ClassesDir, less any that cannot be read.
func (j *Jar) Classes() iter.Seq[Class] {
	return func(yield func(Class) bool) {
		for _, entry := range j.File {
			name, own := strings.CutPrefix(entry.Name, ClassesDir+"/")
			if !own || !strings.HasSuffix(name, ".class") {
				continue
			}
			if class, ok := readClass(name, entry); ok && !yield(class) {
				return
			}
		}
	}
}

// Mentions reports whether the constants hold any of the texts.
func (c Class) Mentions(texts ...string) bool {
	return slices.ContainsFunc(c.Constants, func(constant string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(constant, text) })
	})
}

// Mentions reports whether any of the application's own classes does.
func (j *Jar) Mentions(texts ...string) bool {
	for class := range j.Classes() {
		if class.Mentions(texts...) {
			return true
		}
	}
	return false
}

// Java is the oldest release that can run the application's own classes, or 0 if it has none.
func (j *Jar) Java() int {
	release := 0
	for class := range j.Classes() {
		release = max(release, class.Java)
	}
	return release
}
