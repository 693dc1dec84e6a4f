package config

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

// Patrol is the operator's file for `bugbot patrol`: the user's keys, and its own.
type Patrol struct {
	User
	Remote, Branch, Focus                 string
	Interval                              time.Duration
	DryRun, NoPrepass                     bool
	Directory, StateDirectory, RepoConfig string

	Host, Repo      string
	MaxIssues       int
	Labels          []string
	Vulnerabilities bool
	verify          []string // stands for VerifyCommand
}

// A new key takes a row here and one in docs/patrol.md.
var patrolKeys = []key[Patrol]{
	field("remote", address, func(p *Patrol) *string { return &p.Remote }),
	field("branch", line, func(p *Patrol) *string { return &p.Branch }),
	field("focus", text, func(p *Patrol) *string { return &p.Focus }),
	field("interval", duration, func(p *Patrol) *time.Duration { return &p.Interval }),
	field("dry_run", boolean, func(p *Patrol) *bool { return &p.DryRun }),
	field("no_prepass", boolean, func(p *Patrol) *bool { return &p.NoPrepass }),
	field("directory", line, func(p *Patrol) *string { return &p.Directory }),
	field("state_directory", line, func(p *Patrol) *string { return &p.StateDirectory }),
	field("repo_config", line, func(p *Patrol) *string { return &p.RepoConfig }),
	field("host", word, func(p *Patrol) *string { return &p.Host }),
	field("repo", line, func(p *Patrol) *string { return &p.Repo }),
	field("max_issues", count, func(p *Patrol) *int { return &p.MaxIssues }),
	field("labels", listOf(line), func(p *Patrol) *[]string { return &p.Labels }),
	field("allow_vulnerabilities", boolean, func(p *Patrol) *bool { return &p.Vulnerabilities }),
	field("verify", programWords, func(p *Patrol) *[]string { return &p.verify }),
}

// LoadPatrol reads a patrol's file. The paths in it are taken from its own folder.
func LoadPatrol(file string) (p Patrol, err error) {
	data, err := ReadFile(file)
	if err != nil {
		return p, err
	}
	keys, s := slices.Clone(patrolKeys), settings{}
	for _, k := range slices.Concat(userKeys, refuse(repoKeys, notForPatrol)) {
		if !slices.ContainsFunc(keys, func(own key[Patrol]) bool { return own.name == k.name }) {
			keys = append(keys, key[Patrol]{name: k.name, refusal: k.refusal, set: func(_ *Patrol, v value) error { return k.set(&s, v) }})
		}
	}
	p, err = parse(file, data, keys)
	if err != nil {
		return Patrol{}, err
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	p.User = User{VerifyCommand: p.verify}.Over(s.User)
	p.anchor(dir)
	return p, err
}

func notForPatrol() (reason, remedy string) {
	return "it says how a repository is reviewed", "Move it to " + RepoFile + " in that repository, or to a file that repo_config names."
}

// address is line, but never quotes the value, as it may hold a password.
func address(v value) (string, error) {
	s, err := line(v)
	if err != nil {
		return "", &problem{v.node.Line, v.what + " must be one line of text", "Give a folder or a git URL."}
	}
	return s, nil
}

// programWords decodes a command line, or the list of its words.
func programWords(v value) ([]string, error) {
	if v.node.Kind != yaml.SequenceNode {
		return commandWords(v)
	}
	var words []string
	for i, n := range v.node.Content {
		word := child(n, "each item of "+v.what)
		if word.node.Kind != yaml.ScalarNode || i == 0 && word.empty() {
			return nil, word.want("a word of a command", "List the program, then its arguments.")
		}
		words = append(words, word.node.Value)
	}
	return words, nil
}

// hosted matches a git address that is no path: a colon comes before any slash.
var hosted = regexp.MustCompile(`^[^/\\]+:`)

func (p *Patrol) anchor(dir string) {
	if !hosted.MatchString(p.Remote) {
		p.Remote = under(dir, p.Remote)
	}
	p.Directory, p.StateDirectory, p.RepoConfig = under(dir, p.Directory), under(dir, p.StateDirectory), under(dir, p.RepoConfig)
	anchorWords(dir, p.VerifyCommand)
	for i, spec := range p.Agents {
		p.Agents[i] = anchorAgent(dir, spec)
	}
	for role, c := range p.Roles {
		c.Agent = anchorAgent(dir, c.Agent)
		p.Roles[role] = c
	}
}

func under(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// anchorWords anchors a program given by its path, and the arguments that start with ./ or ../ and name a file.
func anchorWords(dir string, words []string) {
	for i, word := range words {
		slashed := filepath.ToSlash(word)
		info, err := os.Stat(under(dir, word))
		explicit := strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../")
		if i == 0 && strings.Contains(slashed, "/") || explicit && err == nil && !info.IsDir() {
			words[i] = under(dir, word)
		}
	}
}

func anchorAgent(dir, spec string) string {
	kind, rest, _ := strings.Cut(spec, ":")
	switch words, err := proc.Split(rest); {
	case kind == "replay":
		return kind + ":" + under(dir, strings.TrimSpace(rest))
	case err == nil && (kind == "cmd" || kind == "acp"):
		anchorWords(dir, words)
		return kind + ":" + proc.Join(words)
	}
	return spec
}
