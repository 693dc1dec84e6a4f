package git

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The modes of entries, besides that of a plain file.
const (
	Executable = "100755"
	Symlink    = "120000"
	Submodule  = "160000"
)

// Entry is a file in a commit or in the index.
type Entry struct {
	Path, Mode, ID string
	Sparse         bool // marked skip-worktree, so it need not be checked out
	Conflict       bool // unmerged; ID is that of one side
}

func (r Repo) records(ctx context.Context, args ...string) (records []string, warnings string, err error) {
	out, err := r.run(ctx, args...)
	if err == nil && out.Exit != 0 {
		err = r.failure(args[0], out)
	}
	if err != nil {
		return nil, "", err
	}
	records = strings.Split(string(out.Stdout), "\x00")
	return records[:len(records)-1], string(out.Stderr), nil
}

// entries runs a command that prints "FIELD FIELD...<tab>PATH" records with the given number of fields.
func (r Repo) entries(ctx context.Context, count int, build func(fields [4]string) Entry, args ...string) ([]Entry, error) {
	records, _, err := r.records(ctx, args...)
	entries := make([]Entry, 0, len(records))
	for _, record := range records {
		head, path, _ := strings.Cut(record, "\t")
		var fields [4]string
		for i := range count {
			fields[i], head, _ = strings.Cut(head, " ")
		}
		e := build(fields)
		e.Path = path
		if len(e.ID) < 40 || path == "" {
			return nil, fmt.Errorf("git %s printed %q, which is no file entry", args[0], record)
		}
		if len(entries) == 0 || entries[len(entries)-1].Path != path {
			entries = append(entries, e)
		}
	}
	return entries, err
}

// Index returns the entries of the index, one for each path.
func (r Repo) Index(ctx context.Context) ([]Entry, error) {
	return r.entries(ctx, 4, func(f [4]string) Entry {
		return Entry{Sparse: f[0] == "S", Mode: f[1], ID: f[2], Conflict: f[3] != "0"}
	}, "ls-files", "-z", "--stage", "-t")
}

var flagsRecord = regexp.MustCompile(`([^\x00]+)\x00(?: +.*\n){4} +size: \d+\s+flags: ([0-9a-f]+)\n`)

// Staged returns the entries that a commit would hold: those of the index, less the ones that `git add -N` has only announced.
func (r Repo) Staged(ctx context.Context) ([]Entry, error) {
	const intentToAdd = 1 << 29
	entries, err := r.Index(ctx)
	if err != nil {
		return nil, err
	}
	out, err := r.text(ctx, "ls-files", "-z", "--debug")
	announced := map[string]bool{}
	for _, match := range flagsRecord.FindAllStringSubmatch(out+"\n", -1) {
		if flags, _ := strconv.ParseUint(match[2], 16, 64); flags&intentToAdd != 0 {
			announced[match[1]] = true
		}
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return announced[e.Path] }), err
}

// Tree returns the entries of the commit with the given id.
func (r Repo) Tree(ctx context.Context, commit string) ([]Entry, error) {
	return r.entries(ctx, 3, func(f [4]string) Entry { return Entry{Mode: f[0], ID: f[2]} }, "ls-tree", "-z", "-r", "--full-tree", commit)
}

var closedFolder = regexp.MustCompile(`(?m)^warning: could not open directory '(.+)/': `)

// Untracked returns the files that are neither tracked nor ignored, and the folders that
// could not be read. A repository inside this one is given as its folder, with a final slash.
func (r Repo) Untracked(ctx context.Context) (files, unreadable []string, err error) {
	files, warnings, err := r.records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, match := range closedFolder.FindAllStringSubmatch(warnings, -1) {
		unreadable = append(unreadable, match[1])
	}
	return files, unreadable, err
}

// Ignored returns the ignored files and folders, without looking inside those folders.
func (r Repo) Ignored(ctx context.Context) ([]string, error) {
	records, _, err := r.records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	var names []string
	for i, record := range records {
		// A folder that merely holds nothing but ignored files is listed before them.
		if !strings.HasSuffix(record, "/") || i+1 == len(records) || !strings.HasPrefix(records[i+1], record) {
			names = append(names, strings.TrimSuffix(record, "/"))
		}
	}
	return names, err
}

// Checkout is what the index says of a file as git last wrote or read it.
type Checkout struct {
	ID                string
	Modified, Changed int64  // Unix nanoseconds
	Size              uint32 // the low bits
}

var checkoutRecord = regexp.MustCompile(`\d{6} ([0-9a-f]+) 0\t([^\x00]+)\x00 +ctime: (\d+):(\d+)\n +mtime: (\d+):(\d+)\n.*\n.*\n +size: (\d+)`)

// Filtered returns, by path, the tracked files whose attributes make git convert more than their line ends.
func (r Repo) Filtered(ctx context.Context) (map[string]Checkout, error) {
	out, err := r.text(ctx, "ls-files", "-z", "--stage", "--debug", "--", ":(exclude,attr:!filter !ident !working-tree-encoding)")
	files := map[string]Checkout{}
	for _, match := range checkoutRecord.FindAllStringSubmatch(out, -1) {
		var n [5]int64
		for i := range n {
			n[i], _ = strconv.ParseInt(match[3+i], 10, 64) // a number out of range matches no file
		}
		files[match[2]] = Checkout{ID: match[1], Changed: n[0]*1e9 + n[1], Modified: n[2]*1e9 + n[3], Size: uint32(n[4])}
	}
	return files, err
}

// Ignores reports whether `git add` would pass over a file.
func (r Repo) Ignores(ctx context.Context, name string) bool {
	out, err := r.run(ctx, "check-ignore", "-q", "--", name)
	return err == nil && out.Exit == 0
}
