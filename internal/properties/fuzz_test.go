package properties

import (
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/magiconair/properties"
)

func FuzzKey(f *testing.F) {
	for _, seed := range []string{"a.b[0].c", "m[a.[b]].someKey", "a..b", "a[b.c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, key string) {
		written := ""
		for _, e := range ParseKey(key) {
			if !e.bracketed && (e.IsIndex() && e.ID != e.Spelling || strings.ContainsAny(e.Spelling, "[]")) {
				return
			}
			written = e.After(written)
		}
		if !SameKey(key, written) {
			t.Errorf("%q is written as %q", key, written)
		}
	})
}

func FuzzProfileExpression(f *testing.F) {
	for _, seed := range []string{"a", "a & !(b | c)", "a & b | c", "(("} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		active := func(name string) bool { return name < "b" }
		holds, err := matchProfiles(expression, active)
		if negated, negatedErr := matchProfiles("!("+expression+")", active); err == nil && negatedErr == nil && negated == holds {
			t.Errorf("%q and its negation are both %v", expression, holds)
		}
	})
}

// FuzzProperties compares the values of a simple key with those of another parser.
func FuzzProperties(f *testing.F) {
	for _, seed := range []string{"=a", " : a\\\n  b", " \\u00e9\\t", "=\\", "=a\n#---\nb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		text := "k" + rest + "\n"
		documents, err := parseProperties("f", text)
		if err != nil || len(documents) > 1 || !utf8.ValidString(text) || strings.ContainsAny(text, "\r\uFFFD") || strings.Contains(strings.ToLower(text), `\ud`) {
			return
		}
		other, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text))
		if err != nil || other.Len() != 1 || !strings.ContainsAny(rest[:min(1, len(rest))], "=:") {
			return
		}
		want, _ := other.Get("k")
		// The other parser keeps the blanks before a value that starts on a continued line.
		equal(t, "value", strings.TrimLeft(documents[0].Child("k").Value.Value, blanks), strings.TrimLeft(want, blanks))
	})
}

func FuzzPlaceholders(f *testing.F) {
	for _, seed := range []string{"${a}", "${x:${a}}{", "${${n}}@t@", `\${a}`, "${k}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := readAndMerge(Sources{Disk: Disk{fstest.MapFS{}}, Properties: map[string]string{"a": "1", "n": "a", "k": text}})
		if err != nil {
			return
		}
		if got, _ := c.Lookup("k"); !strings.ContainsAny(text, "$@") && (got.Value != text || !got.Known) || got.Known == (got.Origin.Doubt != "") {
			t.Errorf("%q gives %+v", text, got)
		}
	})
}
