package proc

import (
	"regexp"
	"runtime"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
)

// On Windows a backslash separates folders, so it escapes nothing.
const backslashEscapes = runtime.GOOS != "windows"

// Split cuts a command line into words. Quotes and backslashes work as in a
// POSIX shell; nothing is expanded, and operators such as | are plain words.
func Split(line string) ([]string, error) {
	var (
		words  []string
		word   []byte
		inWord bool
		quote  byte
	)
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(line) && escapes(quote, line[i+1]):
			i++
			if line[i] != '\n' {
				word, inWord = append(word, line[i]), true
			}
		case quote == 0 && (c == '\'' || c == '"'):
			quote, inWord = c, true
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
		default:
			word, inWord = append(word, c), true
		}
	}
	if quote != 0 {
		return nil, fault.Causef("the command has a %c that is never closed", quote).Remedyf("Add the closing quote.")
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}

// escapes reports whether a backslash inside the given quote makes next literal.
func escapes(quote, next byte) bool {
	return backslashEscapes && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`\n", next) >= 0)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Join returns a line that [Split], or a POSIX shell, turns back into argv.
func Join(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}
