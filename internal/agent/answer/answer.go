// Package answer turns the text a model gave back into checked values.
//
// Whatever has one reading is repaired: reasoning, chatter and code fences around the JSON,
// CRLF, trailing commas, raw line breaks and lone backslashes in strings, letter case, and everyday
// words for the levels. Whatever has none, or two, is an error
// whose text is one short line that can be shown to the model for a retry.
// Parsing takes time in proportion to the length of the text.
package answer

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
)

var (
	errEmpty     = errors.New("the answer is empty")
	errTooLong   = fmt.Errorf("the answer is longer than the limit of %d MiB", agent.MaxAnswer>>20)
	errProse     = errors.New("the answer is prose only; give one JSON object")
	errCutOff    = errors.New("the answer is cut off before its JSON ends")
	errInvalid   = errors.New("the answer holds JSON that is not valid; check its quotes and commas")
	errCompeting = errors.New("there are two competing answers; give exactly one JSON object")
	errSchema    = errors.New("the answer repeats the schema instead of filling it in")
)

// A reply is a model's text, sorted into what may be the answer and the rest.
type reply struct {
	key        string   // the member that marks an object as an answer
	candidates []object // objects that have key, in order, broken ones too
	others     []object // the remaining objects
	chatter    []string // the text before, between and after the objects
	midPhrase  bool     // a sentence carries on after a candidate
	template   bool     // the schema or an outline of the answer is repeated
	damage     error    // why some part that may be an answer cannot be read
}

// read sorts text. It fails only when there is nothing to sort.
func read(text, key string) (*reply, error) {
	if len(text) > agent.MaxAnswer {
		return nil, errTooLong
	}
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"))
	if text == "" {
		return nil, errEmpty
	}
	text, err := withoutReasoning(text)
	if err != nil {
		return nil, err
	}
	r := &reply{key: key}
	for text != "" {
		start := nextObject(text)
		r.chatter = append(r.chatter, text[:start])
		if opensMember(text[:start], key) {
			r.damaged(errInvalid)
		}
		if start == len(text) {
			break
		}
		raw, size, closed := takeObject(text[start:])
		text = text[start+size:]
		r.addObject(newObject(raw), closed, text)
	}
	return r, nil
}

// addObject files o, which is followed by the text after.
func (r *reply) addObject(o object, closed bool, after string) {
	if isOutline(o.raw) || o.valid && o.has("properties") && !o.has(r.key) {
		r.template = true
		return
	}
	mentioned := opensMember(o.raw, r.key)
	switch {
	case !closed:
		r.damaged(errCutOff)
	case !o.valid && mentioned:
		r.damaged(errInvalid)
	case mentioned && !o.has(r.key):
		r.damaged(fmt.Errorf("%q must be a member of the outermost object", r.key))
	}
	if !o.has(r.key) {
		r.others = append(r.others, o)
		return
	}
	if !o.valid {
		r.damaged(errInvalid)
	}
	r.candidates = append(r.candidates, o)
	r.midPhrase = r.midPhrase || continuesSentence(after)
}

func (r *reply) damaged(err error) { r.damage = cmp.Or(r.damage, err) }

// decodeOne decodes the one answer in r. It may be given many times, but only alike.
func decodeOne[T any](r *reply, decode func(*object) T) (T, error) {
	var first, none T
	switch {
	case r.damage != nil:
		return none, r.damage
	case len(r.candidates) > 0:
	case r.template:
		return none, errSchema
	case len(r.others) > 0:
		return none, fmt.Errorf("the answer has no %q member", r.key)
	default:
		return none, errProse
	}
	for i, o := range r.candidates {
		value := decode(&o)
		switch {
		case o.err != nil:
			return none, o.err
		case i == 0:
			first = value
		case !reflect.DeepEqual(first, value):
			return none, errCompeting
		}
	}
	return first, nil
}

// parse decodes the one answer in text, an object that has the member key.
func parse[T any](text, key string, decode func(*object) T) (T, error) {
	r, err := read(text, key)
	if err != nil {
		var none T
		return none, err
	}
	return decodeOne(r, decode)
}
