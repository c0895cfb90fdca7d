package springconfig

import (
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/magiconair/properties"
)

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"10", "1500ms", "PT1.5S", "-P1DT2H3M", "1.5s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Past 2^53 nanoseconds, which is 104 days, a duration may be rounded.
		if d, ok := parseDuration(text); ok && d.Abs() < 1<<53 {
			again, _ := parseDuration(FormatDuration(d))
			equal(t, "written as "+FormatDuration(d), again, d)
		}
	})
}

func FuzzKey(f *testing.F) {
	for _, seed := range []string{"a.b[0].c", "m[a.[b]].someKey", "a..b", "a[b.c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, key string) {
		written := ""
		for _, e := range parseKey(key) {
			if !e.bracketed && (e.isIndex() && e.id != e.spelling || strings.ContainsAny(e.spelling, "[]")) {
				return
			}
			written = e.after(written)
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
		equal(t, "value", strings.TrimLeft(documents[0].child("k").value.Value, blanks), strings.TrimLeft(want, blanks))
	})
}

func FuzzPlaceholders(f *testing.F) {
	for _, seed := range []string{"${a}", "${x:${a}}{", "${${n}}@t@", `\${a}`, "${k}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Load(Options{FS: fstest.MapFS{}, Properties: map[string]string{"a": "1", "n": "a", "k": text}})
		if err != nil {
			return
		}
		if got, _ := c.Lookup("k"); !strings.ContainsAny(text, "$@") && (got.Value != text || !got.Known) || got.Known == (got.Origin.Doubt != "") {
			t.Errorf("%q gives %+v", text, got)
		}
	})
}
