package dashboard

import (
	"errors"
	"os/exec"
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/bugbot/bugbot/state"
)

func TestSpendingAsksFirst(t *testing.T) {
	var busy error
	var asked []string
	r := newRig(t, Config{Command: func(verb string, ids []string) (*exec.Cmd, error) {
		asked = append([]string{verb}, ids...)
		return &exec.Cmd{}, busy
	}})
	r.send(midRun("")...)
	starts := func(key rune) bool {
		_, cmd := r.Update(tea.KeyPressMsg{Code: key, Text: string(key)})
		return cmd != nil
	}
	r.keys("2 a P")
	r.shows("Run `bugbot prove` on 2 findings? This spends money. [y/N]")
	if starts('n') {
		t.Error("n started it")
	}
	r.keys("F")
	if busy = errors.New("in use by another run"); starts('y') {
		t.Error("it started while another run held the state")
	}
	r.shows("in use by another run")
	busy = nil
	if r.keys("F"); !starts('y') || !slices.Equal(asked, []string{"fix", "b000033", "b000070"}) {
		t.Errorf("y asked for %q", asked)
	}
	r.Command = nil
	r.keys("P")
	r.shows("This run holds the state", "bugbot prove b000033")
}

func TestDismissTakesOnlyTheMarksThatAreListed(t *testing.T) {
	var got []string
	r := newRig(t, Config{Dismiss: func(id, _ string) (*state.Finding, error) {
		got = append(got, id)
		return &state.Finding{ID: id, Status: state.Dismissed}, nil
	}})
	r.send(append(midRun(""), changed(finding(1, state.Low, "minor")))...)
	r.keys("2 a p p d why enter")
	if r.shows("Dismissed 2 findings"); !slices.Equal(got, []string{"b000033", "b000070"}) {
		t.Errorf("it dismissed %q", got)
	}
}
