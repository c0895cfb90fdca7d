// Package shell writes commands that a user can paste.
package shell

import (
	"os"
	"regexp"
	"runtime"
	"strings"
)

// Words quotes each word that the user's shell would otherwise change.
func Words(words ...string) string {
	quote := posixWord
	if runtime.GOOS == "windows" && os.Getenv("MSYSTEM") == "" { // Git Bash sets that.
		quote = windowsWord
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func posixWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

var (
	plainOnWindows = regexp.MustCompile(`^[\w+=:./\\-]+$`)
	// PowerShell takes typographic quotes for plain ones.
	changedInDoubleQuotes = regexp.MustCompile("[\"“”„$`%\n]|\\\\$")
	singleQuote           = regexp.MustCompile(`['‘’‚‛]`)
)

// windowsWord suits both PowerShell and cmd where one spelling can, and otherwise PowerShell.
func windowsWord(word string) string {
	switch {
	case plainOnWindows.MatchString(word):
		return word
	case !changedInDoubleQuotes.MatchString(word):
		return `"` + word + `"`
	}
	return "'" + singleQuote.ReplaceAllString(word, "$0$0") + "'"
}
