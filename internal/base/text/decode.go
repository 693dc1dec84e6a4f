package text

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data without its byte order mark, and as UTF-8 if that mark says UTF-16.
// All other bytes stay as they are, valid or not, since a file's version is a hash of this text.
func Decode(data []byte) []byte { return AppendDecoded(nil, data) }

// AppendDecoded appends the result of [Decode] to buf, which must not overlap data.
func AppendDecoded(buf, data []byte) []byte {
	buf, _, _ = transform.Append(unicode.BOMOverride(transform.Nop), buf, data) // bad UTF-16 is replaced, never refused
	return buf
}
