package bugbot

import (
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/state"
)

// A Shard is one of several runs that share the finding out. The zero value is no shard.
type Shard struct {
	Index int `json:"index"` // counted from 1
	Of    int `json:"of"`
}

func (s Shard) check() error {
	if s != (Shard{}) && (s.Index < 1 || s.Index > s.Of) {
		return fault.Causef("there is no shard %d of %d", s.Index, s.Of).Remedyf("Write it as I/N, with I from 1 to N.")
	}
	return nil
}

// shardCommand does a share of the finding. It has passed if it did all of its share.
func shardCommand(shard Shard) command {
	cmd := runCommand()
	cmd.shard, cmd.readOnly, cmd.neverClean, cmd.stages = shard, "a shard only finds", true, round
	cmd.finish = func(r *run, result *Result) {
		result.Shard, result.Verdict, result.Passed = &shard, state.Incomplete, r.stop == nil
	}
	return cmd
}
