package properties

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"
)

func TestValuesAreReadAsSpringReadsThem(t *testing.T) {
	const profiled = "k: base\n---\nspring.config.activate.on-profile: a & !b\nk: a\n---\nspring.profiles: old\nk: old\n"
	tests := []struct {
		name, files string
		sources     Sources
		key, want   string
	}{
		{name: "relaxed spelling", files: "my.someKey: 1", key: "my.some-key", want: "1"},
		{name: "brackets keep dots", files: "m:\n  '[a.b]': 1", key: "m[a.b]", want: "1"},
		{name: "unquoted brackets", files: "m:\n  [/**]: 1", key: "m[/**]", want: "1"},
		{name: "indexed key", files: "l[1].x: 2\nl[0].x: 1", key: "l[1].x", want: "2"},
		{name: "own key beats a merged one", files: "a: &a {k: 1}\nb: {k: 2, <<: *a}", key: "b.k", want: "2"},
		{name: "first merged anchor wins", files: "a: &a {k: 1}\nb: &b {k: 2}\nc: {<<: [*a, *b]}", key: "c.k", want: "1"},
		{name: "YAML 1.1 flag", files: "k: off", key: "k", want: "false"},
		{name: "YAML 1.1 octal", files: "k: 010", key: "k", want: "8"},
		{name: "quoted stays text", files: "k: '010'", key: "k", want: "010"},
		{name: "nested placeholder", files: "n: b\na.b: 1\nk: ${a.${n}}${X:${Y:2}}", key: "k", want: "12"},
		{name: "default with colons and braces", files: "k: ${X:http://h:1/{id}}", key: "k", want: "http://h:1/{id}"},
		{name: "placeholder from the environment", files: "k: ${my.url:no}", sources: Sources{Env: map[string]string{"MY_URL": "yes"}}, key: "k", want: "yes"},
		{name: "a variable's name is not relaxed", files: "server.port: ${SERVER_PORT:1}\nserverport: 2", key: "server.port", want: "1"},
		{name: "a variable passed on", files: "HOST: ${HOST:h}", key: "HOST", want: "h"},
		{name: "no profile", files: profiled, key: "k", want: "base"},
		{name: "profile expression", files: profiled, sources: Sources{Profiles: []string{"a"}}, key: "k", want: "a"},
		{name: "negated profile", files: profiled, sources: Sources{Profiles: []string{"a,b"}}, key: "k", want: "base"},
		{name: "legacy profile key", files: profiled, sources: Sources{Profiles: []string{"old"}}, key: "k", want: "old"},
		{name: "active profile in the file", files: "spring.profiles.active: ${P:a}\n" + profiled, key: "k", want: "a"},
		{name: "profile group", files: "spring.profiles: {active: g, group.g: [a]}\n" + profiled, key: "k", want: "a"},
		{name: "included profile", files: "spring.profiles.include: a\n" + profiled, sources: Sources{Profiles: []string{"z"}}, key: "k", want: "a"},
		{name: "cloud platform", files: "k: 1\n---\nspring.config.activate.on-cloud-platform: kubernetes\nk: 2", key: "k", want: "1"},
		{name: "properties beat YAML", files: "-- application.properties --\nk=1\n-- application.yml --\nk: 2", key: "k", want: "1"},
		{name: "config folder beats the root", files: "-- config/application.yml --\nk: 1\n-- application.yml --\nk: 2", key: "k", want: "1"},
		{name: "application beats bootstrap", files: "-- bootstrap.yml --\nk: 1\n-- application.yml --\nk: 2", key: "k", want: "2"},
		{name: "later profile file wins", files: "-- application.properties --\nk=0\n-- application-a.yml --\nk: a\n-- application-b.yml --\nk: b",
			sources: Sources{Profiles: []string{"b", "a"}}, key: "k", want: "a"},
		{name: "profile file beside a named file", files: "-- gw.yml --\nk: 0\n-- gw-a.yml --\nk: a",
			sources: Sources{Paths: []string{"gw.yml"}, Profiles: []string{"a"}}, key: "k", want: "a"},
		{name: "a shell's order of files", files: "-- application.yml --\nk: 0\n-- application-a.yml --\nk: a",
			sources: Sources{Paths: []string{"application-a.yml", "application.yml"}}, key: "k", want: "a"},
		{name: "import beats its importer", files: "-- application.yml --\nk: 0\nspring.config.import: classpath:more.yml\n-- more.yml --\nk: 1\nspring.config.import: application.yml", key: "k", want: "1"},
		{name: "build token", files: "k: @w@", sources: Sources{Tokens: map[string]string{"w": "7"}}, key: "k", want: "7"},
		{name: "an address is no token", files: "k: http://u:p@ss@host", key: "k", want: "http://u:p@ss@host"},
		{name: "continued property", files: "-- application.properties --\nk : a,\\\n   b\\u00e9\\ud83d\\ude00", key: "k", want: "a,bé😀"},
		{name: "escaped key", files: "-- application.properties --\nm[a\\:b] 1", key: "m[a:b]", want: "1"},
		{name: "property list", files: "-- application.properties --\nl[]=a, b", key: "l[1]", want: "b"},
		{name: "property documents", files: "-- application.properties --\nk=1\n#---\nspring.config.activate.on-profile=x\nk=2", key: "k", want: "1"},
		{name: "environment beats files", files: "a.max-size: 1",
			sources: Sources{Env: map[string]string{"A_MAX_SIZE": "2"}, DashedKeys: map[string]bool{"max-size": true}}, key: "a.maxSize", want: "2"},
		{name: "last overlay beats all", files: "k: 1", key: "k", want: "5",
			sources: Sources{Env: map[string]string{"K": "2"}, Properties: map[string]string{"k": "3"}, Overlays: []string{"k: 4", "k: 5"}}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			set := load(t, test.files, test.sources)
			got, _ := set.Lookup(test.key)
			if got.Value != test.want || !got.Known {
				t.Errorf("%s = %+v, want %q", test.key, got, test.want)
			}
		})
	}
}

func TestListsAreReplacedAndMapsMerged(t *testing.T) {
	c := load(t, "long: [a, b, c]\ncommas: [a, b]\nindexes: a,b\nm: {a: 1}\n---\nlong: [z]\ncommas: y\nindexes: [x]\nm: {b: 2}", Sources{})
	equal(t, "long", c.List("long"), []string{"z"})
	equal(t, "commas", c.List("commas"), []string{"y"})
	equal(t, "indexes", c.List("indexes"), []string{"x"})
	equal(t, "map", c.Names("m"), []string{"a", "b"})
}

func TestWhatCannotBeKnownIsNotGuessed(t *testing.T) {
	for files, doubt := range map[string]string{
		"k: ${UNSET}":           "${UNSET} is not set",
		"j: a${UNSET}\nk: ${j}": "${UNSET} is not set",
		"k: ${random.int}":      "${random.int} is random",
		"k: @token@":            "the build fills in @token@",
	} {
		set := load(t, files, Sources{})
		if got, _ := set.Lookup("k"); got.Known || got.Origin.Doubt != doubt {
			t.Errorf("%q gives %+v, want the doubt %q", files, got, doubt)
		}
	}
}

func TestEncodingsGiveTheSameValuesAndLines(t *testing.T) {
	for name, text := range map[string]string{
		"application.yml":        "# 서킷 브레이커\na:\n  b: |\n    x\n  k: 5s # 대기\n",
		"application.properties": "# 서킷 브레이커\na.b=x\\\n  y\n\na.k=5s\n",
	} {
		wide := []byte{0xFF, 0xFE}
		for _, unit := range utf16.Encode([]rune(text)) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		for encoding, data := range map[string]string{
			"plain": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM": "\uFEFF" + text,
			"UTF-16": string(wide), "EUC-KR comment": strings.Replace(text, "서킷", "\xbc\xad\xc5\xb6", 1),
		} {
			c, err := readAndMerge(Sources{Disk: Disk{fstest.MapFS{name: {Data: []byte(data)}}}, Paths: []string{name}})
			if err != nil {
				t.Fatalf("%s in %s: %v", name, encoding, err)
			}
			got, _ := c.Lookup("a.k")
			equal(t, name+" in "+encoding, got, Setting[string]{"5s", true, Origin{File: name, Line: 5}})
		}
	}
}

func TestBadInputIsRefusedWithPlaceAndCause(t *testing.T) {
	aliasBomb, placeholderBomb := "a0: &a0 [x, x]\n", "a0: xxxxxxxx\n"
	for i := 1; i <= MaxDepth+1; i++ {
		aliasBomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		placeholderBomb += fmt.Sprintf("a%d: ${a%d}${a%[2]d}\n", i, i-1)
	}
	tests := []struct{ files, want string }{
		{"a:\n  userCB: timeout-duration: 5s\n", "application.yml:2: broken YAML: mapping values are not allowed in this context; put each key"},
		{"a: b: c\n", "application.yml:1: broken YAML: mapping values"},
		{"a:\n  b: 1\n\tc: 2\n", "application.yml:3: broken YAML"},
		{"a:\n  b:\n    c: 1\n    d: 1\n    e: 1\n   f: 2\n", "application.yml:6: broken YAML: did not find expected key; line this key up"},
		{"a: 1\nb: 'open\nc: 2\n", "application.yml:2: broken YAML: found unexpected end of stream; close the quote"},
		{"a: 1\npassword: *hunter2\n", "application.yml:2: broken YAML: an alias names no anchor"},
		{"a:\n  b: 1\n  c: 2\n  b: 3\n", `application.yml:4: the key "b" is already on line 2`},
		{"a=1\nb=2\n", "application.yml:1: expected \"key: value\" lines"},
		{"a: {{ .Values.a }}\n", "application.yml:1: a key must be text"},
		{"a: &a\n  b: *a\n", "application.yml:2: the alias *a is inside its own anchor"},
		{"a: {<<: 1}\n", `"<<" can only merge a mapping`},
		{"a: \x00\n", "not a text file"},
		{aliasBomb, "past the limit of 1000000 keys"},
		{placeholderBomb, "placeholders expand past the limit"},
		{"a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 1<<10) + "]", "past the limit of 1000000 keys"},
		{"k: " + strings.Repeat("${a}", maxPlaceholders+1), "past the limit of 1000 placeholders"},
		{strings.Repeat("a: 1\n---\n", maxDocuments+1), "past the limit of 1000 documents"},
		{"spring.config.import: " + strings.Repeat("optional:a.yml,", maxFiles+1), "past the limit of 200 imports"},
		{"-- shop/src/main/resources/application.yml --\n", "or one application's folder: shop"},
		{strings.Repeat("a.", MaxDepth+1) + "a: 1", "nested past the limit of 100"},
		{"k: " + strings.Repeat("${a:", MaxDepth+1) + strings.Repeat("}", MaxDepth+1), "placeholders are nested past the limit"},
		{strings.Repeat("#", maxFileBytes), "past the limit of 8 MB"},
		{"a: ${b}\nb: ${c:1}\nc: x${a}\n", "application.yml:1: placeholder cycle: a -> b -> c -> a"},
		{"spring.profiles.active: ${spring.profiles.active}", "placeholder cycle"},
		{"spring.config.activate.on-profile: a & b | c", "application.yml:1: malformed profile expression"},
		{"-- application.properties --\na=1\nb=C:\\users\n", `application.properties:2: \u needs four hexadecimal digits`},
		{"-- README --\n", "no application.yml"},
	}
	for _, test := range tests {
		_, err := tryLoad(test.files, Sources{})
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q gives %v, want %q", test.files, err, test.want)
		}
	}
}
