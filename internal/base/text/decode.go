package text

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data without its byte order mark, and as UTF-8 if that mark says UTF-16.
// All other bytes stay as they are, valid or not, since a file's version is a hash of this text.
func Decode(data []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad UTF-16 is replaced, never refused
	return decoded
}
