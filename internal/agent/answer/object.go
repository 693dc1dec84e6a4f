package answer

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// An object is a JSON object whose members are found by their folded names.
// Its getters keep the first fault in err, so a decoder checks once, at the end.
type object struct {
	raw     string
	valid   bool
	members map[string][]gjson.Result // of an invalid object, those that can be made out
	err     error
}

func newObject(raw string) object {
	o := object{raw: raw}
	value := gjson.Parse(raw)
	if !value.IsObject() {
		return o
	}
	o.valid, o.members = json.Valid([]byte(raw)), map[string][]gjson.Result{}
	value.ForEach(func(key, value gjson.Result) bool {
		name := fold(key.String())
		o.members[name] = append(o.members[name], value)
		return true
	})
	return o
}

// fold keeps the letters and digits of s, in lower case, so that "End_Line" is "endline".
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if separates(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

func separates(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func (o *object) failf(format string, args ...any) {
	if o.err == nil {
		o.err = fmt.Errorf(format, args...)
	}
}

func (o *object) has(name string) bool { return len(o.members[fold(name)]) > 0 }

// get returns a member; a missing one is null. It may be repeated, but only alike.
func (o *object) get(name string) gjson.Result {
	values := o.members[fold(name)]
	if len(values) == 0 {
		return gjson.Result{}
	}
	if len(values) > 1 {
		first := string(pretty.Ugly([]byte(values[0].Raw)))
		if slices.ContainsFunc(values[1:], func(v gjson.Result) bool { return string(pretty.Ugly([]byte(v.Raw))) != first }) {
			o.failf("%q is given twice, with competing values", name)
		}
	}
	return values[0]
}

// list returns the items of a member that must be a list.
func (o *object) list(name string) iter.Seq2[int, gjson.Result] {
	value := o.get(name)
	if !value.IsArray() {
		o.failf("%q must be a list, not %s", name, brief(value.Raw))
	}
	return items(value)
}

// items numbers the items of a list from 0. Null has none; any other value is its own only item.
func items(value gjson.Result) iter.Seq2[int, gjson.Result] {
	return func(yield func(int, gjson.Result) bool) {
		if value.IsArray() {
			i := -1
			value.ForEach(func(_, item gjson.Result) bool {
				i++
				return yield(i, item)
			})
		} else if value.Type != gjson.Null {
			yield(0, value)
		}
	}
}

// verbatim returns a member as text. A list gives one line for each item.
func (o *object) verbatim(name string) string {
	var lines []string
	for _, item := range items(o.get(name)) {
		lines = append(lines, item.String())
	}
	return strings.ToValidUTF8(strings.ReplaceAll(strings.Join(lines, "\n"), "\r\n", "\n"), "\uFFFD")
}

func (o *object) text(name string) string { return strings.TrimSpace(o.verbatim(name)) }

// choice returns which of allowed a member names.
func (o *object) choice(name string, allowed []string) string {
	given := o.text(name)
	for _, word := range allowed {
		if fold(word) == fold(given) {
			return word
		}
	}
	o.failf("%q is %s; use one of %s", name, brief(given), strings.Join(allowed, ", "))
	return ""
}

// brief quotes the start of a model's text for an error.
func brief(s string) string { return fmt.Sprintf("%.30q", s) }
