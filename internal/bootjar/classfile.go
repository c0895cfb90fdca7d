package bootjar

import (
	"archive/zip"
	"io"
	"strings"
)

// The constant pool's tags, and the bytes that follow each of fixed size: section 4.4 of the JVM's specification.
const textTag, longTag, doubleTag = 1, 5, 6

var constantSizes = map[int]int{3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}

// classFile reads a class from its start. Once it is broken, every number is 0.
type classFile struct {
	rest   []byte
	broken bool
	// texts are the pool's, by index.
	texts map[int]string
}

func (f *classFile) take(size int) []byte {
	if f.broken = f.broken || size < 0 || size > len(f.rest); f.broken {
		return nil
	}
	taken := f.rest[:size]
	f.rest = f.rest[size:]
	return taken
}

func (f *classFile) number(size int) int {
	number := 0
	for _, b := range f.take(size) {
		number = number<<8 | int(b)
	}
	return number
}

func (f *classFile) text() string { return f.texts[f.number(2)] }

func readClass(name string, entry *zip.File) (Class, bool) {
	const maxBytes = 8 << 20
	file, err := entry.Open()
	if err != nil {
		return Class{}, false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes))
	if err != nil {
		return Class{}, false
	}
	return parseClass(name, data)
}

func parseClass(name string, data []byte) (Class, bool) {
	const magic, majorOfJava0 = "\xca\xfe\xba\xbe", 44
	f := &classFile{rest: data, texts: map[int]string{}}
	if string(f.take(len(magic))) != magic {
		return Class{}, false
	}
	f.take(2) // The minor version.
	class := Class{Name: name, Java: f.number(2) - majorOfJava0}
	class.Constants = f.constants()
	if f.broken {
		return Class{}, false
	}
	f.take(6)               // The flags, the class and its parent.
	f.take(2 * f.number(2)) // The interfaces.
	f.skipMembers()         // The fields.
	f.skipMembers()         // The methods.
	class.Annotations = f.annotations()
	return class, true
}

func (f *classFile) constants() []string {
	var texts []string
	for i, count := 1, f.number(2); i < count && !f.broken; i++ {
		switch tag := f.number(1); {
		case tag == textTag:
			f.texts[i] = string(f.take(f.number(2)))
			texts = append(texts, f.texts[i])
		case constantSizes[tag] == 0:
			f.broken = true
		default:
			f.take(constantSizes[tag])
			if tag == longTag || tag == doubleTag {
				i++ // These take two places.
			}
		}
	}
	return texts
}

func (f *classFile) skipMembers() {
	for range f.number(2) {
		f.take(6) // The flags, the name and the type.
		for range f.number(2) {
			f.take(2)
			f.take(f.number(4))
		}
	}
}

func (f *classFile) annotations() map[string]map[string]string {
	all := map[string]map[string]string{}
	for range f.number(2) {
		if name, size := f.text(), f.number(4); name != "RuntimeVisibleAnnotations" {
			f.take(size)
			continue
		}
		for range f.number(2) {
			if name, elements := f.annotation(0); !f.broken {
				all[name] = elements
			}
		}
	}
	return all
}

func (f *classFile) annotation(depth int) (name string, elements map[string]string) {
	name, elements = strings.TrimSuffix(strings.TrimPrefix(f.text(), "L"), ";"), map[string]string{}
	for range f.number(2) {
		if key, value := f.text(), f.element(depth); value != "" {
			elements[key] = value
		}
	}
	return name, elements
}

// element is empty for any value but a string: section 4.7.16.1.
func (f *classFile) element(depth int) string {
	const maxDepth = 50
	f.broken = f.broken || depth > maxDepth
	switch f.number(1) {
	case 's':
		return f.text()
	case 'e':
		f.take(4)
	case '@':
		f.annotation(depth + 1)
	case '[':
		for range f.number(2) {
			f.element(depth + 1)
		}
	default:
		f.take(2)
	}
	return ""
}
