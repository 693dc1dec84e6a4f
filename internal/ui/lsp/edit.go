package lsp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// changesFor returns the steps of a workspace edit that make one file's change, to the file as the editor has it.
func (s *server) changesFor(file patch.File, read func(string) (patch.Content, error)) ([]object, error) {
	saved, err := read(file.Path)
	if err != nil {
		return nil, err
	}
	now, uri := saved, s.folder.uri(file.Path)
	var open *document
	var version any
	for u, d := range s.docs {
		if d.name == file.Path {
			now, uri, open, version = patch.Content{Exists: true, Data: []byte(d.text)}, u, d, d.version
		}
	}
	// An editor makes a new file at once, and leaves it empty if the edit is then not saved.
	if !file.Old.Exists && now.Exists && len(strings.TrimSpace(string(now.Data))) == 0 {
		file.Old = now
	}
	file.Old, file.New = normalised(file.Old), normalised(file.New)
	merged, err := patch.Patch{file}.Rebase(func(string) (patch.Content, error) { return normalised(now), nil })
	if _, conflict := errors.AsType[*patch.ConflictError](err); conflict {
		if normalised(now).Equal(normalised(saved)) {
			return nil, fmt.Errorf("its lines in %s were edited meanwhile", file.Path)
		}
		return nil, fmt.Errorf("%s has unsaved edits in its lines", file.Path)
	} else if err != nil {
		return nil, err
	}

	var changes []object
	operation := ""
	if !file.New.Exists {
		operation = "delete"
	} else if !saved.Exists {
		operation = "create"
	}
	if operation != "" {
		if !slices.Contains(s.can.operations, operation) {
			return nil, fmt.Errorf("this editor cannot %s %s", operation, file.Path)
		}
		changes = append(changes, object{"kind": operation, "uri": uri})
		if operation == "delete" {
			return changes, nil
		}
	}
	lineEnd := "\n"
	if first, _, _ := strings.Cut(string(now.Data), "\n"); strings.HasSuffix(first, "\r") {
		lineEnd = "\r\n"
	}
	edits := textEdits(open, string(merged[0].Old.Data), string(merged[0].New.Data), lineEnd, s.can.encoding)
	if slices.ContainsFunc(edits, func(e textEdit) bool { return !utf8.ValidString(e.NewText) }) {
		return nil, fmt.Errorf("%s is not UTF-8 text", file.Path)
	}
	return append(changes, object{"textDocument": object{"uri": uri, "version": version}, "edits": edits}), nil
}

func normalised(c patch.Content) patch.Content {
	return patch.Content{Exists: c.Exists, Data: source.Normalize(c.Data)}
}

// textEdits returns the whole-line edits that turn one normalised text into another.
func textEdits(d *document, before, after, lineEnd string, e encoding) []textEdit {
	from, to := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	startOf := func(line int) position {
		if line > 0 && !strings.HasSuffix(from[line-1], "\n") {
			return d.position(line-1, from[line-1], e)
		}
		return d.position(line, "", e)
	}
	if before == "" {
		// Vim's empty buffer holds one line. Unless the edit takes it, it stays as a blank last line.
		return []textEdit{{span{startOf(0), position{Line: 1}}, strings.ReplaceAll(after, "\n", lineEnd)}}
	}
	edits := []textEdit{}
	for _, h := range source.Diff(from, to) {
		text := strings.Join(to[h.NewStart-1:][:h.NewLines], "")
		edits = append(edits, textEdit{span{startOf(h.OldStart - 1), startOf(h.OldStart - 1 + h.OldLines)}, strings.ReplaceAll(text, "\n", lineEnd)})
	}
	return edits
}
