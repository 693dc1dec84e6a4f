package api

import (
	"strings"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// A format is a way to put a conversation on the wire.
type format struct {
	path    string
	request func(*chat) (body object, used features)
	// read returns false if the body is not one message of the model. The serial number is unique in the session.
	read   func(body gjson.Result, serial int) (message, bool)
	result func(call toolCall, text string) object
}

// A message is what the model said in one turn.
type message struct {
	text    string
	calls   []toolCall
	refusal string
	end     string // the server's word for why it stopped
	broken  bool   // it did not get to the end
	items   []any  // the message as the server wants it back
}

type toolCall struct{ id, name, arguments string }

func userMessage(content any) object { return object{"role": "user", "content": content} }

// textOf reads content that is a string or a list of parts. It leaves out thinking, which may hold drafts of the answer.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Array() {
		if kind := part.Get("type").Str; kind == "" || kind == "text" || kind == "output_text" {
			text.WriteString(part.Get("text").Str)
		}
	}
	return text.String()
}
