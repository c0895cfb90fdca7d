package bootjar

import (
	"archive/zip"
	"io"
	"io/fs"
	"path"

	"github.com/tidwall/gjson"
)

const metadata = "META-INF/spring-configuration-metadata.json"

// DeclaredKeys are the properties that the app and its libraries list for editors. They bind others too.
func (j *Jar) DeclaredKeys() []string {
	keys := keysIn(j)
	for _, entry := range j.File {
		// Spring Boot stores libraries uncompressed, so they can be read in place.
		raw, _ := entry.OpenRaw()
		if at, ok := raw.(io.ReaderAt); ok && path.Dir(entry.Name) == libraryDir && entry.Method == zip.Store {
			if library, err := zip.NewReader(at, int64(entry.CompressedSize64)); err == nil {
				keys = append(keys, keysIn(library)...)
			}
		}
	}
	return keys
}

func keysIn(jar fs.FS) (keys []string) {
	text, _ := fs.ReadFile(jar, metadata)
	for _, name := range gjson.GetBytes(text, "properties.#.name").Array() {
		keys = append(keys, name.Str)
	}
	return keys
}
