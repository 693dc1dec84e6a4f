package render

import (
	"bytes"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bugbot/bugbot/internal/base/text"
)

// actsInJSON matches what JSON may hold unescaped, though a terminal or a CI log would act on it.
var actsInJSON = regexp.MustCompile(`[\x{7f}-\x{9f}\x{61c}\x{200e}\x{200f}\x{2028}-\x{202e}\x{2066}-\x{2069}]|##(?:\[|vso\[|teamcity\[)`)

// JSON writes a value as one line.
func JSON(w io.Writer, v any) error {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return fmt.Errorf("write JSON: %w", err)
	}
	return RawJSON(w, append(data, '\n'))
}

// RawJSON writes JSON text with the same meaning, but safe for a terminal or a log.
func RawJSON(w io.Writer, data []byte) error {
	// The pattern is slow on a large state, and these bytes are in all that it matches.
	if bytes.Contains(data, []byte("##")) || bytes.ContainsFunc(data, func(r rune) bool { return r >= 0x7f && text.IsUnsafe(r) }) {
		data = actsInJSON.ReplaceAllFunc(data, func(m []byte) []byte {
			runes := []rune(string(m))
			return fmt.Appendf(nil, `\u%04x%s`, runes[0], string(runes[1:]))
		})
	}
	_, err := w.Write(data)
	return err
}
