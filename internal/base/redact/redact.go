// Package redact keeps credentials out of what bugbot stores, prints and hands to other programs.
package redact

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Mask stands where a secret was. It needs no escaping in JSON.
const Mask = "[redacted]"

var (
	secretName = regexp.MustCompile(`(?i)(^|_)(KEYS?|PAT|PASS|AUTH|AUTHORIZATION|COOKIE|JWT)$|` +
		`(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(API|ACCESS|PRIVATE)_?KEYS?|_HEADERS)(_|$)|._PWD$`)

	// ordinary values occur in code and paths too, where masking would spoil a report: "postgres".
	ordinary = regexp.MustCompile(`^(.{0,7}|[a-zA-Z]{0,15}|[0-9]{0,11})$`)

	// No shape holds a quote, and only a key block a backslash, so masked JSON stays valid.
	shapes = []struct {
		hint    string // cheap to look for, and part of every match
		pattern *regexp.Regexp
	}{
		{"sk-", shape(`sk-(?:ant-|proj-|or-)[\w-]{16,}|sk-[A-Za-z0-9]{20,}`)},
		{"k_live_", shape(`[sr]k_live_\w{16,}`)},
		{"gh", shape(`gh[pousr]_[A-Za-z0-9]{30,}`)},
		{"github_pat_", shape(`github_pat_\w{30,}`)},
		{"glpat-", shape(`glpat-[\w-]{20,}`)},
		{"xox", shape(`xox[abeprs]-[\w-]{16,}`)},
		{"IA", shape(`A[KS]IA[A-Z0-9]{16}\b`)},
		{"AIza", shape(`AIza[\w-]{35}`)},
		{"ya29.", shape(`ya29\.[\w-]{20,}`)},
		{"npm_", shape(`npm_[A-Za-z0-9]{36}`)},
		{"hf_", shape(`hf_[A-Za-z0-9]{30,}`)},
		{"eyJ", shape(`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`)},
		{"Bearer ", regexp.MustCompile(`(Bearer )[\w.~+/-]{20,}=*()`)},
		{"://", regexp.MustCompile(`(://[\w.%+-]*:)[\w.%+~!*=-]+(@)`)},
		{"PRIVATE KEY", regexp.MustCompile(`(-----BEGIN [A-Z ]*PRIVATE KEY-----)(?:[A-Za-z0-9+/=\s]|\\[nr]){40,}()`)},
	}
)

// shape matches a token at the start of a word, which in JSON may follow an escape such as \n.
func shape(token string) *regexp.Regexp {
	return regexp.MustCompile(`(\b|\\[nrt])(?:` + token + `)()`)
}

// Text masks the values of this process's secret-looking environment variables,
// and anything shaped like a well-known kind of token.
func Text(s string) string { return With(os.Environ(), s) }

// With is [Text] for the given environment.
func With(env []string, s string) string {
	for _, secret := range secrets(env) {
		quoted, _ := json.Marshal(secret)
		s = strings.ReplaceAll(s, string(quoted[1:len(quoted)-1]), Mask)
		s = strings.ReplaceAll(s, secret, Mask)
	}
	for _, sh := range shapes {
		if strings.Contains(s, sh.hint) {
			s = sh.pattern.ReplaceAllString(s, "${1}"+Mask+"${2}")
		}
	}
	return s
}

// secrets returns the values to mask, longest first, as one may contain another.
func secrets(env []string) []string {
	var values []string
	for _, entry := range env {
		_, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		if isSecret(entry) && !ordinary.MatchString(value) && !isFile(value) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return values
}

func isFile(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}

func isSecret(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return secretName.MatchString(name)
}

// Env returns a copy of env without API keys, tokens and passwords, but for the variables
// named in keep. It is never nil, which os/exec would take to mean the whole environment.
func Env(env []string, keep ...string) []string {
	withheld := Withheld(env, keep...)
	return slices.DeleteFunc(append([]string{}, env...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(withheld, name)
	})
}

// Withheld returns the names of the variables that [Env] removes.
func Withheld(env []string, keep ...string) (names []string) {
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); isSecret(entry) && !slices.Contains(keep, name) {
			names = append(names, name)
		}
	}
	return names
}
