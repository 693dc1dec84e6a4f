package patch

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// lost is what an editor puts in place of bytes that it cannot decode.
const lost = "\uFFFD"

var (
	lostRun  = regexp.MustCompile(lost + "+") // matches invalid bytes too
	nonASCII = regexp.MustCompile(`[^\x00-\x7f]+`)
	standIn  = regexp.MustCompile(`[^\x00-\x7f]|\?`)
	loneCR   = regexp.MustCompile(`\r([^\r\n]|$)`)

	errEncoding = errors.New("it was saved in another encoding")
)

// KeepBytes returns an edited file without what an editor changes unasked: the encoding, bytes that it could
// not decode, line ends, the byte-order mark and the final newline. If that cannot be told from the edit, it says why.
func KeepBytes(original, edited []byte) ([]byte, error) {
	if len(original) == 0 || len(edited) == 0 || bytes.Equal(original, edited) {
		return edited, nil
	}
	before, ok := asUTF8(original)
	after, readable := asUTF8(edited)
	if !ok || !readable || binary(before) != binary(after) {
		return nil, errEncoding
	}
	kept, err := keepText(before, after)
	wide := utf16Of(original)
	switch {
	case err != nil || wide == nil:
		return kept, err
	case !utf8.Valid(kept):
		return nil, errEncoding
	}
	return wide.NewEncoder().Bytes(kept)
}

// utf16Of returns the kind of UTF-16 that data is in, or nil. A byte-order mark passes through it as text.
func utf16Of(data []byte) encoding.Encoding {
	unmarked := len(data) > 1 && 3*bytes.Count(data, []byte{0}) > len(data)
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")), unmarked && data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")), unmarked && data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// asUTF8 decodes UTF-16 and leaves all else as it is. It reports whether nothing was lost.
func asUTF8(data []byte) ([]byte, bool) {
	wide := utf16Of(data)
	if wide == nil {
		return data, true
	}
	decoded, _ := wide.NewDecoder().Bytes(data) // any failure shows in the comparison
	back, _ := wide.NewEncoder().Bytes(decoded)
	return decoded, bytes.Equal(back, data)
}

func keepText(original, edited []byte) ([]byte, error) {
	if loneCR.Match(original) && !loneCR.Match(edited) {
		if bytes.Contains(original, []byte("\n")) {
			return nil, errors.New("its bare carriage returns were changed")
		}
		edited = []byte(strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(string(edited)))
	}
	if utf8.Valid(original) && !utf8.Valid(edited) || bytes.HasPrefix(original, []byte(bom)) && bytes.HasPrefix(edited, []byte("ï»¿")) {
		return nil, errEncoding
	}
	restored := edited
	if !utf8.Valid(original) {
		restored = restoreLost(original, edited)
	}
	if line := damagedLine(original, restored, utf8.Valid(edited)); line > 0 {
		return nil, fmt.Errorf("the bytes outside ASCII at line %d were lost or saved in another encoding; edit the file as bytes", line)
	}
	if !binary(original) && !slices.Equal(bare(original), bare(restored)) { // otherwise the final newline is the edit
		switch had, has := bytes.HasSuffix(original, []byte("\n")), bytes.HasSuffix(restored, []byte("\n")); {
		case had && !has:
			restored = append(slices.Clip(restored), '\n')
		case has && !had:
			restored = []byte(chomp(string(restored)))
		}
	}
	return KeepEndings(original, restored), nil
}

// restoreLost puts back each line that differs from the original only in having U+FFFD for bytes that are not UTF-8.
func restoreLost(original, edited []byte) []byte {
	blur := func(lines []string) (blurred []string, count map[string]int) {
		count = map[string]int{}
		for _, line := range lines {
			line = lostRun.ReplaceAllString(line, lost)
			blurred = append(blurred, line)
			count[line]++
		}
		return blurred, count
	}
	old, lines := bare(original), split(edited)
	was, wasCount := blur(old)
	is, isCount := blur(bare(edited))
	i, j := 0, 0
	for _, h := range append(source.Diff(was, is), source.Hunk{OldStart: len(was) + 1, NewStart: len(is) + 1}) {
		for ; j < h.NewStart-1; i, j = i+1, j+1 {
			// If one of several lines that look alike came or went, there is no telling which.
			if strings.Contains(lines[j], lost) && wasCount[is[j]] == isCount[is[j]] {
				lines[j] = old[i] + lines[j][len(chomp(lines[j])):]
			}
		}
		i, j = i+h.OldLines, j+h.NewLines
	}
	return []byte(strings.Join(lines, ""))
}

// damagedLine returns a line of the original whose bytes outside ASCII seem to be changed by accident, or 0.
func damagedLine(original, edited []byte, savedAsUTF8 bool) int {
	old, lines := bare(original), bare(edited)
	hunks := source.Diff(old, lines)
	legacy := !utf8.Valid(original)
	isUTF8 := func(line string) bool { return utf8.ValidString(line) && nonASCII.MatchString(line) }
	survives := func(run string) bool { return bytes.Contains(edited, []byte(run)) }
	runs := nonASCII.FindAllString(string(original), -1)
	recoded := legacy && (savedAsUTF8 || len(runs) > 1 && !slices.ContainsFunc(runs, survives))
	respelled, otherEdits := 0, false
	for _, h := range hunks {
		gone, come := old[h.OldStart-1:][:h.OldLines], lines[h.NewStart-1:][:h.NewLines]
		was, is := strings.Join(gone, "\n"), strings.Join(come, "\n")
		if legacy && (strings.Count(is, lost) > strings.Count(was, lost) || slices.ContainsFunc(come, isUTF8) && !slices.ContainsFunc(old, isUTF8)) {
			return h.OldStart
		}
		skeletons := map[string]bool{}
		for _, line := range come {
			skeletons[standIn.ReplaceAllString(line, "")] = true
		}
		same := 0
		for i, line := range gone {
			missing := slices.DeleteFunc(nonASCII.FindAllString(line, -1), func(run string) bool { return strings.Contains(is, run) })
			switch {
			case len(missing) == 0 || len(come) == 0:
			case recoded, slices.ContainsFunc(missing, func(run string) bool { return garbled(run, was, is) }):
				return h.OldStart + i
			case skeletons[standIn.ReplaceAllString(line, "")]:
				respelled, same = h.OldStart+i, same+1
			}
		}
		otherEdits = otherEdits || same < max(len(gone), len(come))
	}
	if otherEdits { // by itself, a change of such characters is the fix
		return respelled
	}
	return 0
}

// garbled reports whether a run of characters that an edit took out has come back as an editor spoils them.
func garbled(run, was, is string) bool {
	latin, _ := charmap.ISO8859_1.NewDecoder().String(run) // every byte decodes
	windows, _ := charmap.Windows1252.NewDecoder().String(run)
	return strings.Contains(is, latin) || strings.Contains(is, windows) ||
		strings.Count(is, lost) > strings.Count(was, lost) || strings.Count(is, "?") >= strings.Count(was, "?")+utf8.RuneCountInString(run)
}
