// Package fakeagent is the scripted model of the tests: a program for `--agent cmd:`.
//
// It follows the YAML [Script] in the file that FAKE_SCRIPT names. With none, it finds
// nothing. In the folder that FAKE_LOG names it writes "sessions", with one line
// a session ("ROLE ANGLE FILE,FILE", "-" for no angle), and each session's prompt and task
// as ROLE-N.prompt and ROLE-N.json, counted from 1. A finder's are also ANGLE.prompt and ANGLE.json.
package fakeagent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bugbot/bugbot/bugbot/agent"
)

// A Script says how to answer.
type Script struct {
	Rules     []Rule // the first that fits a session is applied
	Bugs      []Bug
	Stockroom bool // finders give the recorded answers for whole files, match sessions group them by their labels, and judges call changed code gone
}

// A Rule makes some sessions misbehave. Conditions left empty fit every session.
type Rule struct {
	Role, Angle string
	File        string // among the task's files
	Prompt      string // a part of the prompt
	Times       int    // applied only to the first so many sessions that it fits

	Write  map[string]string // files to write in the copy
	Run    []string          // a command to run in the copy
	Early  string            // written to stdout before the sleep
	Sleep  time.Duration
	Stderr string
	Stdout *string // in place of the answer; {id} stands for the first finding's id
	Exit   int
}

// Main runs one session and exits.
func Main() {
	exit, err := session()
	if err != nil {
		fmt.Fprintln(os.Stderr, "fakeagent:", err)
		exit = 99
	}
	os.Exit(exit)
}

func session() (exit int, err error) {
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return 0, err
	}
	raw, err := os.ReadFile(os.Getenv("BUGBOT_TASK"))
	if err != nil {
		return 0, err
	}
	var task agent.Task
	if err := json.Unmarshal(raw, &task); err != nil {
		return 0, err
	}
	script, err := load(os.Getenv("FAKE_SCRIPT"))
	if err != nil {
		return 0, err
	}
	if err := record(task, prompt, raw); err != nil {
		return 0, err
	}
	rule := script.rule(task, string(prompt))
	if err := rule.act(); err != nil {
		return 0, err
	}
	if rule.Stdout != nil {
		text := *rule.Stdout
		if len(task.Findings) > 0 {
			text = strings.ReplaceAll(text, "{id}", task.Findings[0].ID)
		}
		_, err = io.WriteString(os.Stdout, text)
	} else if rule.Exit == 0 {
		err = json.NewEncoder(os.Stdout).Encode(script.Answer(".", task, string(prompt)))
	}
	return rule.Exit, err
}

func load(path string) (s Script, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || len(data) == 0 {
		return s, nil
	}
	d := yaml.NewDecoder(bytes.NewReader(data))
	d.KnownFields(true)
	return s, d.Decode(&s)
}

func (s Script) rule(task agent.Task, prompt string) Rule {
	for i, r := range s.Rules {
		if (r.Role == "" || r.Role == string(task.Role)) && (r.Angle == "" || r.Angle == task.Angle) &&
			(r.File == "" || slices.Contains(task.Files, r.File)) && strings.Contains(prompt, r.Prompt) &&
			(r.Times == 0 || next(fmt.Sprint("rule", i)) <= r.Times) {
			return r
		}
	}
	return Rule{}
}

func (r Rule) act() error {
	if err := writeAll(".", r.Write); err != nil {
		return err
	}
	if len(r.Run) > 0 {
		if out, err := exec.Command(r.Run[0], r.Run[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w: %s", r.Run, err, out)
		}
	}
	fmt.Fprint(os.Stderr, r.Stderr)
	fmt.Print(r.Early)
	time.Sleep(r.Sleep)
	return nil
}

func writeAll(dir string, files map[string]string) error {
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// next counts from 1, across processes.
func next(name string) int {
	dir := os.Getenv("FAKE_LOG")
	_ = os.MkdirAll(dir, 0o755)
	for n := 1; ; n++ {
		if err := os.Mkdir(filepath.Join(dir, fmt.Sprintf(".%s-%d", name, n)), 0o755); !errors.Is(err, fs.ErrExist) {
			return n
		}
	}
}

func record(task agent.Task, prompt, raw []byte) error {
	dir := os.Getenv("FAKE_LOG")
	if dir == "" {
		return nil
	}
	files := map[string]string{}
	for _, name := range []string{fmt.Sprintf("%s-%d", task.Role, next(string(task.Role))), task.Angle} {
		if name != "" {
			files[name+".prompt"], files[name+".json"] = string(prompt), string(raw)
		}
	}
	if err := writeAll(dir, files); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(dir, "sessions"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(log, task.Role, cmp.Or(task.Angle, "-"), strings.Join(task.Files, ","))
	return errors.Join(err, log.Close())
}

// YAML returns the script as FAKE_SCRIPT must hold it.
func (s Script) YAML() string {
	data, _ := yaml.Marshal(s) // it holds only strings, numbers and times
	return string(data)
}
