package session

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
)

func costing(dollars float64) (agent.Reply, error) {
	time.Sleep(time.Minute)
	return agent.Reply{Text: "{}", Usage: agent.Usage{InputTokens: 1000, Cost: dollars}}, nil
}

func TestEstimateOfASessionThatToldNoCost(t *testing.T) {
	crash, tokens := errors.New("crashed"), agent.Usage{InputTokens: 10_000}
	for name, c := range map[string]struct {
		earlier int // sessions of a minute, 1,000 tokens and 10 cents
		takes   time.Duration
		usage   agent.Usage
		err     error
		want    float64
	}{
		"first times out":         {0, time.Hour, agent.Usage{}, nil, 10},
		"first crashes at once":   {0, 0, agent.Usage{}, crash, 0},
		"first crashes midway":    {0, 3 * time.Minute, agent.Usage{}, crash, 2},
		"first crashes at work":   {0, 0, tokens, crash, 0.15},
		"later one times out":     {1, time.Hour, agent.Usage{}, nil, 1.5},
		"later one crashes":       {1, 0, agent.Usage{}, crash, 0.1},
		"later one has read much": {1, 0, tokens, crash, 1},
		"told what it had used":   {1, time.Hour, agent.Usage{Cost: 0.3}, nil, 0},
		"logged out":              {1, time.Minute, agent.Usage{}, kind(agent.Login, 0)(), 0},
		"out of quota":            {1, time.Minute, agent.Usage{}, kind(agent.Quota, 0)(), 0},
		"throttled":               {1, time.Minute, agent.Usage{}, &agent.Error{Kind: agent.Throttled}, 0},
		"out of quota midway":     {1, 0, tokens, kind(agent.Quota, 0)(), 1},
	} {
		t.Run(name, func(t *testing.T) {
			m := &model{spends: func(ctx context.Context, n int, _ float64) (agent.Reply, error) {
				if n != c.earlier+1 {
					return costing(0.1)
				}
				select {
				case <-time.After(c.takes):
				case <-ctx.Done():
				}
				return agent.Reply{Usage: c.usage}, c.err
			}}
			if o := work(t, Config{MaxCost: 10}, 2, m); math.Abs(o.spend.EstimatedCost-c.want) > 0.001 {
				t.Errorf("got %+v, want an estimate of $%v", o, c.want)
			}
		})
	}
}

func TestParallelSessionsShareTheCostCap(t *testing.T) {
	for name, hangs := range map[string]bool{"they report": false, "they time out": true} {
		t.Run(name, func(t *testing.T) {
			var microdollars atomic.Int64
			m := &model{spends: func(ctx context.Context, n int, budget float64) (agent.Reply, error) {
				if n == 1 {
					budget = 0.05
				}
				microdollars.Add(int64(budget * 1e6))
				if n > 1 && hangs {
					<-ctx.Done()
					return agent.Reply{}, ctx.Err()
				}
				return costing(budget)
			}}
			o := work(t, Config{Jobs: 16, MaxCost: 5}, 20, m)
			if paid := float64(microdollars.Load()) / 1e6; paid > 5.001 || m.calls.Load() < 17 {
				t.Errorf("paid $%v for %d sessions: %+v", paid, m.calls.Load(), o)
			}
		})
	}
}

func TestAmpleCostCapKeepsAllJobsBusy(t *testing.T) {
	m := &model{spends: func(context.Context, int, float64) (agent.Reply, error) { return costing(0.1) }}
	if o := work(t, Config{Jobs: 4, MaxCost: 10}, 13, m); o.credited != 13 || o.took != 4*time.Minute {
		t.Errorf("got %+v", o)
	}
}
