package lsp

import (
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// An object is a JSON object that is only sent.
type object = map[string]any

// A position counts lines and characters from 0.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type diagnostic struct {
	Range    span   `json:"range"`
	Severity level  `json:"severity"`
	Code     string `json:"code"`
	Source   string `json:"source"`
	Message  string `json:"message"`
}

type textEdit struct {
	Range   span   `json:"range"`
	NewText string `json:"newText"`
}

// A level is the severity of a diagnostic or the type of a message, which the protocol numbers alike.
type level int

const (
	levelError level = iota + 1
	levelWarning
	levelInfo
)

const codeNotInitialized = -32002

// params has the members of every message about a document.
type params struct {
	TextDocument struct {
		URI     string
		Version int
		Text    string
	}
	ContentChanges []struct {
		Range *span
		Text  string
	}
	Position position
	Range    span
}

// An encoding is the unit in which characters are counted.
type encoding string

const (
	utf8Units  encoding = "utf-8"
	utf16Units encoding = "utf-16"
	utf32Units encoding = "utf-32"
)

func (e encoding) width(text string) (n int) {
	switch e {
	case utf8Units:
		return len(text)
	case utf32Units:
		return utf8.RuneCountInString(text)
	}
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// abilities is what an editor has said that it can do.
type abilities struct {
	encoding           encoding
	markdown, progress bool
	edits              bool     // versioned ones, at the server's request
	operations         []string // on files: "create", "delete"
}

func readAbilities(c gjson.Result) abilities {
	list := func(path string) (items []string) {
		for _, item := range c.Get(path).Array() {
			items = append(items, item.String())
		}
		return items
	}
	can := abilities{
		encoding:   utf16Units,
		markdown:   slices.Contains(list("textDocument.hover.contentFormat"), "markdown"),
		progress:   c.Get("window.workDoneProgress").Bool(),
		edits:      c.Get("workspace.applyEdit").Bool(),
		operations: list("workspace.workspaceEdit.resourceOperations"),
	}
	for _, name := range list("general.positionEncodings") {
		if e := encoding(name); e == utf8Units || e == utf16Units || e == utf32Units {
			can.encoding = e
			break
		}
	}
	return can
}
