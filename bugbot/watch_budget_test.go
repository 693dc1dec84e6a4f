package bugbot

import (
	"testing"
	"time"
)

func TestWatchBudgetSlides(t *testing.T) {
	start, b := time.Now(), &budget{limit: 2}
	for _, after := range []time.Duration{0, time.Minute, 40 * time.Minute} { // a throttled try can pass the limit
		b.spend(start.Add(after))
	}
	for _, c := range []struct {
		at, grows time.Duration
		left      int
	}{{59, 60, 0}, {60, 61, 0}, {61, 100, 1}} {
		if left, grows := b.left(start.Add(c.at * time.Minute)); left != c.left || grows.Sub(start) != c.grows*time.Minute {
			t.Errorf("at minute %d: %d left until %v", c.at, left, grows.Sub(start))
		}
	}
	if left, grows := b.left(start.Add(100 * time.Minute)); left != 2 || !grows.IsZero() {
		t.Errorf("in the end: %d left until %v", left, grows)
	}
}
