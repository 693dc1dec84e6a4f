package gitea

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/bugbot/bugbot/internal/forge"
)

var hunkHeader = regexp.MustCompile(`^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// checkShown refuses a place that is not in the diff at the head. Gitea takes any, and then shows the comment beside no code, or the wrong code.
func (c *client) checkShown(ctx context.Context, at forge.Place) error {
	request, err := c.Request(ctx)
	if err != nil {
		return err
	}
	if request.Head != at.Commit {
		return fmt.Errorf("open a thread on %s, which is not the head: %w", at.Commit, forge.ErrCannot)
	}
	if c.diffOf != at.Commit {
		diff, reply, err := c.api(ctx).GetPullRequestDiff(c.owner, c.repo, c.number, sdk.PullRequestDiffOptions{})
		if err != nil {
			return failed(reply, err)
		}
		c.diff, c.diffOf = string(diff), at.Commit
	}
	if !shows(c.diff, at.Path, at.Line) {
		return fmt.Errorf("open a thread on %s:%d, which is not in the diff: %w", at.Path, at.Line, forge.ErrCannot)
	}
	return nil
}

// shows reports whether a diff has a line of a file on its new side.
func shows(diff, path string, line int) bool {
	var inHeader, inFile bool
	for text := range strings.Lines(diff) {
		if strings.HasPrefix(text, "diff --git ") {
			inHeader, inFile = true, false
		} else if name, ok := strings.CutPrefix(text, "+++ "); ok && inHeader {
			inHeader, inFile = false, fileName(name) == "b/"+path
		} else if hunk := hunkHeader.FindStringSubmatch(text); inFile && hunk != nil {
			start, _ := strconv.Atoi(hunk[1])
			length, _ := strconv.Atoi(cmp.Or(hunk[2], "1"))
			if start <= line && line < start+length {
				return true
			}
		}
	}
	return false
}

// fileName undoes git's spelling: a tab after a name with a space, and quotes around an unusual one.
func fileName(text string) string {
	text = strings.TrimRight(text, "\t\n")
	if name, err := strconv.Unquote(text); err == nil {
		return name
	}
	return text
}
