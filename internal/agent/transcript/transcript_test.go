package transcript

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
)

func TestOldestTranscriptsMakeRoomAndSecretsAreMasked(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	secret := "sk-ant-" + strings.Repeat("a1", 12)
	var f *Folder
	for _, ids := range [][]string{{"a"}, {"b", "c"}} { // two runs
		var err error
		if f, err = Open("/repo"); err != nil {
			t.Fatal(err)
		}
		f.limit = 2500
		for _, id := range ids {
			if err := f.Save(id, strings.Repeat("p", 1000), agent.Reply{Text: "raw " + secret, Log: secret}, errors.New(secret)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for id, kept := range map[string]bool{"a": false, "b": true, "c": true} {
		text, _ := os.ReadFile(f.Path(id))
		if strings.Contains(string(text), "raw ") != kept || strings.Contains(string(text), secret) {
			t.Errorf("transcript %s is %q", id, text)
		}
	}
}
