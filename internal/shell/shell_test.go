package shell

import "testing"

func TestWordsSurviveEachShell(t *testing.T) {
	for _, test := range []struct{ word, posix, windows string }{
		{"features/a.feature:3", "features/a.feature:3", "features/a.feature:3"},
		{`C:\shop\a.feature:3`, `'C:\shop\a.feature:3'`, `C:\shop\a.feature:3`},
		{`C:\My Shop`, `'C:\My Shop'`, `"C:\My Shop"`},
		{`C:\My Shop\`, `'C:\My Shop\'`, `'C:\My Shop\'`},
		{"@slow,a", "@slow,a", `"@slow,a"`},
		{"", "''", `""`},
		{"$HOME", "'$HOME'", "'$HOME'"},
		{`"it's" hangs`, `'"it'\''s" hangs'`, `'"it''s" hangs'`},
		{"“it’s”", "'“it’s”'", "'“it’’s”'"},
	} {
		if posix, windows := posixWord(test.word), windowsWord(test.word); posix != test.posix || windows != test.windows {
			t.Errorf("%s: got %s and %s", test.word, posix, windows)
		}
	}
}
