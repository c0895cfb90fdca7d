package bootjar

import (
	"archive/zip"
	"encoding/binary"
	"io"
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

// The constant pool's tags, and the bytes that follow each of fixed size: section 4.4 of the JVM's specification.
const textTag, longTag, doubleTag = 1, 5, 6

var constantSizes = map[byte]int{3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}

func readClass(name string, entry *zip.File) (Class, bool) {
	const (
		magic, headerSize = "\xca\xfe\xba\xbe", 10
		majorOfJava0      = 44
		maxBytes          = 8 << 20
	)
	file, err := entry.Open()
	if err != nil {
		return Class{}, false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes))
	if err != nil || len(data) < headerSize || string(data[:len(magic)]) != magic {
		return Class{}, false
	}
	number := func(at []byte) int { return int(binary.BigEndian.Uint16(at)) }
	class := Class{Name: name, Java: number(data[6:]) - majorOfJava0}
	count, rest := number(data[8:]), data[headerSize:]
	for i := 1; i < count; i++ {
		if len(rest) < 3 {
			return Class{}, false
		}
		tag, size := rest[0], constantSizes[rest[0]]
		if tag == textTag {
			size = 2 + number(rest[1:])
		}
		if size == 0 || size >= len(rest) {
			return Class{}, false
		}
		switch tag {
		case textTag:
			class.Constants = append(class.Constants, string(rest[3:1+size]))
		case longTag, doubleTag:
			i++ // These take two places.
		}
		rest = rest[1+size:]
	}
	return class, true
}
