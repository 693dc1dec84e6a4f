//go:build agents

package e2e

import (
	"testing"

	"github.com/bugbot/bugbot/bugbot"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

func TestClaudeSharesTheCode(t *testing.T) {
	testenv.Need(t, "claude")
	model := mock.Start(t, findsNothing)
	model.Setenv(t)
	wantShared(t, sweep(t, model, "claude", bugbot.Options{}))
}
