package program

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const maxActivity = 100

// A Journal reports and logs what a program does in one session, without its secrets.
type Journal struct {
	Dir      string       // the session's copy
	Activity func(string) // may be nil
	Env      []string     // whose secrets are masked

	log  proc.TailBuffer
	said strings.Builder
}

// Mask removes secrets from text.
func (j *Journal) Mask(text string) string { return redact.With(j.Env, text) }

// Event parses a line of output. One that is not JSON is logged, and gives an empty event.
func (j *Journal) Event(line []byte) gjson.Result {
	// Unlike gjson's check, this one limits the depth of nesting.
	if !json.Valid(line) {
		fmt.Fprintf(&j.log, "%.2000s\n", j.Mask(string(line)))
		return gjson.Result{}
	}
	return gjson.ParseBytes(line)
}

// Tell reports an activity on one short line.
func (j *Journal) Tell(activity string) {
	activity = fmt.Sprintf("%.*s", maxActivity, strings.Join(strings.Fields(j.Mask(activity)), " "))
	fmt.Fprintln(&j.log, activity)
	if j.Activity != nil {
		j.Activity(activity)
	}
}

// TellTool reports the use of a tool. A path in the copy is shown as the user knows it.
func (j *Journal) TellTool(tool, target string) {
	if rel, inside := paths.Inside(j.Dir, target); inside {
		target = rel
	}
	j.Say("\n")
	j.Tell(tool + " " + target)
}

// Say notes words of the model, which may be a part of a line.
func (j *Journal) Say(text string) {
	if j.said.Len()+len(text) <= agent.MaxAnswer {
		j.said.WriteString(text)
	}
}

// Said returns all that the model has said. It is the text of a session that was stopped, and may hold findings.
func (j *Journal) Said() string { return j.Mask(j.said.String()) }

// Reply returns the session's reply, and whether text fitted into it whole.
func (j *Journal) Reply(text, stderr string, usage agent.Usage) (reply agent.Reply, whole bool) {
	text = j.Mask(text)
	return agent.Reply{
		Text:  text[:min(len(text), agent.MaxAnswer)],
		Log:   string(j.log.Bytes()) + j.Mask(stderr),
		Usage: usage,
	}, len(text) <= agent.MaxAnswer
}

// Tokens reads a count of tokens, limited to a range in which sums cannot overflow.
func Tokens(count gjson.Result) int { return int(min(max(count.Int(), 0), 1<<29)) }
