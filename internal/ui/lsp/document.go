package lsp

import (
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
)

const byteOrderMark = "\ufeff"

// A document is a file as the editor has it.
type document struct {
	name    string // in the repository
	version int
	text    string
}

func (s *server) opened(p params) (any, error) {
	d := p.TextDocument
	if name := s.folder.name(d.URI); name != "" {
		s.docs[d.URI] = &document{name, d.Version, d.Text}
		s.publish(name, d.URI)
		s.recheck()
	}
	return nil, nil
}

func (s *server) changed(p params) (any, error) {
	d := s.docs[p.TextDocument.URI]
	if d == nil {
		return nil, nil
	}
	for _, change := range p.ContentChanges {
		if change.Range != nil {
			return nil, invalid("bugbot takes a document's whole text, not a range")
		}
		d.text, d.version = change.Text, p.TextDocument.Version
	}
	s.publish(d.name, p.TextDocument.URI)
	return nil, nil
}

func (s *server) closed(p params) (any, error) {
	if d := s.docs[p.TextDocument.URI]; d != nil {
		delete(s.docs, p.TextDocument.URI)
		s.publish(d.name, "")
	}
	return nil, nil
}

// A placed finding is one with its range in a document.
type placed struct {
	finding
	at     span
	edited bool // its own lines differ there
}

// place follows findings into a document, which is nil for a file that is not open.
func place(findings []finding, d *document, e encoding) []placed {
	if len(findings) == 0 {
		return nil
	}
	var open []string
	if d != nil {
		open = source.Lines([]byte(d.text))
	}
	diffs := map[string][]source.Hunk{}
	all := make([]placed, len(findings))
	for i, f := range findings {
		lines, r, edited := f.text, source.Range{Start: f.Line, End: max(f.Line, f.EndLine)}, false
		if d != nil {
			if _, known := diffs[f.Version]; !known {
				diffs[f.Version] = source.Diff(f.text, open)
			}
			lines = open
			r, edited = source.Follow(diffs[f.Version], r)
		}
		var at span
		if len(lines) > 0 {
			r = r.Clamp(len(lines))
			first := lines[r.Start-1]
			at.Start = d.position(r.Start-1, strings.TrimSuffix(first, strings.TrimLeft(first, " \t")), e)
			at.End = d.position(r.End-1, lines[r.End-1], e)
		}
		all[i] = placed{f, at, edited}
	}
	return all
}

// position returns the place in a line that follows the text before. Most editors
// leave a byte order mark out of a document; it counts for those that send it.
func (d *document) position(line int, before string, e encoding) position {
	if line == 0 && d != nil && strings.HasPrefix(d.text, byteOrderMark) {
		before = byteOrderMark + before
	}
	return position{line, e.width(before)}
}

// touching returns the findings that share a line with a range of a document.
func (s *server) touching(uri string, r span) (found []placed) {
	d, name := s.docs[uri], s.folder.name(uri)
	if d != nil {
		name = d.name
	}
	for _, p := range place(s.findings[name], d, s.can.encoding) {
		if p.at.Start.Line <= r.End.Line && r.Start.Line <= p.at.End.Line {
			found = append(found, p)
		}
	}
	return found
}
