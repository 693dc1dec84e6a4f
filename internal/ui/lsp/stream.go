package lsp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"
)

// contentLength is not tied to the start of a line, where the rest of a message that gave too short a length may stand.
var contentLength = regexp.MustCompile(`(?i)content-length:[ \t]*(\d{1,9})\s*$`)

// A stream frames messages. Where the library's own would end the connection, it reports the bad message and reads on.
type stream struct {
	in *bufio.Reader

	writing sync.Mutex
	out     io.Writer
}

func (s *stream) WriteObject(v any) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return jsonrpc2.VSCodeObjectCodec{}.WriteObject(s.out, v)
}

func (s *stream) ReadObject(v any) error {
	for {
		body, err := s.next()
		if err != nil {
			return err
		}
		err = json.Unmarshal(body, v)
		if err == nil {
			return nil
		}
		reflect.ValueOf(v).Elem().SetZero() // it may be half filled in
		if err := s.refuse(body, err); err != nil {
			return err
		}
	}
}

func (s *stream) Close() error { return nil }

// next returns the body of the next message that has a length.
func (s *stream) next() ([]byte, error) {
	length := int64(-1)
	for {
		line, err := s.in.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		if m := contentLength.FindSubmatch(line); m != nil {
			length, _ = strconv.ParseInt(string(m[1]), 10, 64) // nine digits fit
		} else if length >= 0 && len(bytes.TrimSpace(line)) == 0 {
			var body bytes.Buffer
			_, err := io.CopyN(&body, s.in, length)
			return body.Bytes(), err
		}
	}
}

func (s *stream) refuse(body []byte, why error) error {
	var id any
	fault := jsonrpc2.Error{Code: jsonrpc2.CodeParseError, Message: why.Error()}
	if json.Valid(body) {
		fault.Code = jsonrpc2.CodeInvalidRequest
		m := gjson.ParseBytes(body)
		if m.Get("result").Exists() || m.Get("error").Exists() {
			return nil // a bad response gets no reply
		}
		if given := m.Get("id"); given.Type == gjson.String || given.Type == gjson.Number {
			id = json.RawMessage(given.Raw)
		}
	}
	return s.WriteObject(object{"jsonrpc": "2.0", "id": id, "error": fault})
}
