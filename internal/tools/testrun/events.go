package testrun

import (
	"bufio"
	"context"
	"embed"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// The reporters are loaded into pytest, unittest and node --test, whose own reports lack the
// file of a test or are lost in a crash. Each appends lines of JSON to a file beside itself:
//
//	{"file": "/abs/path", "name": "test", "status": "started", "reason": ""}
//
// The status is "started" or a Status. An event without a name is about a file or the whole run.
//
//go:embed reporters/*.py reporters/*.mjs
var reporters embed.FS

const eventFile = "events.jsonl"

// eventReader reads what a reporter wrote.
type eventReader struct{ job *job }

// installReporter writes the files of a reporter into the job's temporary folder.
func installReporter(j *job, names ...string) (reader, error) {
	for _, name := range names {
		code, err := reporters.ReadFile("reporters/" + name)
		if err == nil {
			err = os.WriteFile(filepath.Join(j.temp, name), code, 0o600)
		}
		if err != nil {
			return nil, err
		}
	}
	return eventReader{j}, nil
}

func (eventReader) line(text string) string { return text + "\n" }

func (r eventReader) finish(_ context.Context, t *tally, _ int) string {
	if f, err := os.Open(filepath.Join(r.job.temp, eventFile)); err == nil {
		defer f.Close()
		r.read(f, t)
	}
	return ""
}

func (r eventReader) read(events io.Reader, t *tally) {
	running := map[string]Test{}
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if !gjson.Valid(lines.Text()) {
			t.breakage("the runner's report is damaged")
			continue
		}
		event := gjson.Parse(lines.Text())
		name, file := event.Get("name").Str, event.Get("file").Str
		test := r.job.test(file, name, Status(event.Get("status").Str))
		if test.Status == Broken {
			t.breakage(strings.TrimPrefix(strings.TrimSuffix(test.Name, "::")+": "+event.Get("reason").Str, ".: "))
		}
		switch test.Status {
		case NoTests:
			t.empty = true
		case "started":
			running[test.Name] = test
		case Passed, Failed, Skipped, Broken:
			delete(running, test.Name)
			if name != "" {
				t.add(test)
			}
		}
	}
	if err := lines.Err(); err != nil {
		t.breakage("the runner's report cannot be read: " + err.Error())
	}
	for _, test := range running {
		test.Status = t.unfinished()
		t.add(test)
	}
}
