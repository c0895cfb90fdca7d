package properties

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

const blanks = " \t\f"

// parseProperties reads Spring's dialect of .properties, with "#---" between documents and "key[]=a,b"
// for lists. Libraries for the format know neither, and keep no line numbers.
func parseProperties(file, text string) ([]*Node, error) {
	root := &Node{}
	documents := []*Node{root}
	lines := strings.Split(text, "\n")
	for i, keys := 0, 0; i < len(lines); i++ {
		origin := Origin{File: file, Line: i + 1}
		if separator := strings.TrimRight(lines[i], blanks); separator == "#---" || separator == "!---" {
			if len(root.Children) > 0 {
				root = &Node{}
				documents = append(documents, root)
			}
			continue
		}
		line := strings.TrimLeft(lines[i], blanks)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		var entry strings.Builder
		for ; continues(line); line = strings.TrimLeft(lines[i], blanks) {
			entry.WriteString(line[:len(line)-1])
			if i++; i == len(lines) {
				line = ""
				break
			}
		}
		entry.WriteString(line)
		key, content, err := splitProperty(entry.String())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin.Place(), err)
		}
		if keys += 1 + strings.Count(content, ","); keys > MaxKeys {
			return nil, fmt.Errorf("%s: past the limit of %d keys in a file", origin.Place(), MaxKeys)
		}
		if err := root.set(key, content, origin); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

func (n *Node) set(key, content string, origin Origin) error {
	key, isList := strings.CutSuffix(key, "[]")
	path := ParseKey(key)
	if len(path) > MaxDepth {
		return tooDeep(origin)
	}
	if len(path) == 0 {
		return nil
	}
	n = n.Ensure(origin, path...)
	if !isList {
		n.Value, n.Origin = newValue(content, origin), origin
		return nil
	}
	for i, item := range SplitCommas(content) {
		n.Ensure(origin, indexed(i)).Value = newValue(item, origin)
	}
	return nil
}

func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func splitProperty(entry string) (key, content string, err error) {
	end := 0
	for end < len(entry) && !strings.ContainsRune("=:"+blanks, rune(entry[end])) {
		if entry[end] == '\\' {
			end++
		}
		end++
	}
	end = min(end, len(entry))
	rest := strings.TrimLeft(entry[end:], blanks)
	if rest != "" && (rest[0] == '=' || rest[0] == ':') {
		rest = strings.TrimLeft(rest[1:], blanks)
	}
	if key, err = unescape(entry[:end]); err != nil {
		return "", "", err
	}
	content, err = unescape(rest)
	return key, content, err
}

func unescape(text string) (string, error) {
	if !strings.Contains(text, `\`) {
		return text, nil
	}
	// \u escapes are UTF-16 units, and two of them may make one character.
	var units []uint16
	runes := []rune(text)
	for i := 0; i < len(runes); i++ {
		r := runes[i]
		if r == '\\' && i+1 < len(runes) {
			i++
			r = runes[i]
			if at := strings.IndexRune("tnrf", r); at >= 0 {
				r = rune("\t\n\r\f"[at])
			} else if r == 'u' {
				unit, err := strconv.ParseUint(string(runes[i+1:min(i+5, len(runes))]), 16, 16)
				if err != nil || i+5 > len(runes) {
					return "", errors.New(`\u needs four hexadecimal digits; write a plain backslash as \\`)
				}
				units = append(units, uint16(unit))
				i += 4
				continue
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units)), nil
}
