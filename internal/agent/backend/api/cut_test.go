package api

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

// code takes a token for every two bytes at these mocks, which is 2.2 times its least.
func code(tokens int) string { return strings.Repeat("sum += p[i] * q[j];\n", tokens/10) }

// ollama counts as Ollama does with a context window of this size.
func ollama(window int) func(mock.Turn) int {
	return func(turn mock.Turn) int {
		sizes := []int{len(turn.Prompt) / 2}
		for _, r := range turn.Results {
			sizes = append(sizes, len(r.Text)/2)
		}
		total := sizes[len(sizes)-1]
		if total >= window {
			return window - (window-4)/2
		}
		for _, size := range slices.Backward(sizes[:len(sizes)-1]) {
			if total+size > window {
				break
			}
			total += size
		}
		return total
	}
}

func TestCutPrompt(t *testing.T) {
	honest := ollama(math.MaxInt)
	for name, c := range map[string]struct {
		task, reads int // each read adds about 1,200 tokens
		count       func(mock.Turn) int
		cut         bool
		requests    int
	}{
		"far too long":               {20000, 0, ollama(4096), true, 1},
		"cut to half":                {4100, 0, ollama(4096), true, 2},
		"cut to half of 64,000":      {64100, 0, ollama(64000), true, 2},
		"cut to the window":          {9000, 0, func(mock.Turn) int { return 8192 }, true, 2},
		"task dropped":               {1510, 7, ollama(8192), true, 8},
		"all fits":                   {1510, 7, honest, false, 8},
		"half a window by chance":    {2050, 0, honest, false, 1},
		"a window by chance":         {8000, 0, honest, false, 2},
		"a gateway changes provider": {3010, 2, func(turn mock.Turn) int { return honest(turn) - 900*min(turn.Step, 1) }, false, 4},
	} {
		t.Run(name, func(t *testing.T) {
			s := session(t, agent.Find)
			s.Prompt = code(c.task)
			contract.WriteFile(t, s.Dir+"/a.go", code(1000))
			model := mock.Start(t, func(turn mock.Turn) mock.Response {
				r := answered
				if turn.Step < c.reads {
					r = contract.Calls(contract.Call("read", "path", "a.go"))
				}
				r.PromptTokens = c.count(turn)
				return r
			})
			reply, err := open(t, model.URL).Run(t.Context(), s)
			if c.cut {
				contract.WantFailure(t, err, agent.Overflow, "batch_lines")
			}
			if (err != nil) != c.cut || (reply.Text == "") != c.cut || reply.Usage.InputTokens == 0 || len(model.Turns()) != c.requests {
				t.Errorf("got %+v, %v, after %d requests", reply, err, len(model.Turns()))
			}
		})
	}
}

func TestCacheAndForgottenReasoningAreNoCut(t *testing.T) {
	const call = `"choices":[{"message":{"tool_calls":[{"function":{"name":"list"}}]}}]`
	address, requests := replay(t,
		`{"usage":{"prompt_tokens":3010,"completion_tokens":900},`+call+`}`,
		`{"usage":{"prompt_tokens":20,"completion_tokens":9},"timings":{"cache_n":3910,"prompt_n":20},`+call+`}`,
		`{"usage":{"prompt_tokens":3060},"choices":[{"message":{"content":"ok"}}]}`)
	s := session(t, agent.Find)
	s.Prompt = code(3010)
	if _, err := open(t, address).Run(t.Context(), s); err != nil || len(requests) != 3 {
		t.Errorf("%d requests; %v", len(requests), err)
	}
}
