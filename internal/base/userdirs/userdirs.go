// Package userdirs names the folders in which bugbot keeps what does not belong in a repository.
//
// The XDG variables are honoured on every system, so that one setting moves the
// folders everywhere.
package userdirs

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/bugbot/bugbot/internal/base/fault"
)

// Cache returns a private folder, creating it, for what can be made again: copies and old file versions.
func Cache(elem ...string) (string, error) { return create("XDG_CACHE_HOME", ".cache", elem) }

// State returns a private folder, creating it, for what cannot be made again: transcripts, patches and locks.
func State(elem ...string) (string, error) { return create("XDG_STATE_HOME", ".local/state", elem) }

// ConfigFile returns where the user's own settings are. The file need not exist.
func ConfigFile() (string, error) {
	return locate("XDG_CONFIG_HOME", ".config", []string{"config.yaml"})
}

// Key turns an absolute path into a folder name that is readable and its own.
func Key(path string) string {
	sum := sha256.Sum256([]byte(path))
	name := []rune(filepath.Base(path))
	return string(name[:min(len(name), 40)]) + "-" + hex.EncodeToString(sum[:6])
}

func create(variable, fallback string, elem []string) (string, error) {
	dir, err := locate(variable, fallback, elem)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fault.Causef("create bugbot's own folder: %w", err).
			Remedyf("Set %s to a folder that you can write to", variable)
	}
	return dir, nil
}

func locate(variable, fallback string, elem []string) (string, error) {
	base := os.Getenv(variable)
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fault.Causef("find bugbot's own folder: %w", err).Remedyf("Set HOME or %s", variable)
		}
		base = filepath.Join(home, filepath.FromSlash(fallback))
	}
	return filepath.Join(append([]string{base, "bugbot"}, elem...)...), nil
}
