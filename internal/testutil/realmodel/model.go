//go:build agents

// Package realmodel tests the api: back end against llama.cpp's server.
//
// The model is a one-layer transformer whose weights are set by hand. Each reply is one token, and so
// is each cue. Attention is even over the conversation, so it tells which cues the server has really
// put before the model: a reply that needs a word from a file shows that the file got there.
package realmodel

import (
	"fmt"
	"slices"
)

// A rule gives the reply to a conversation that holds the cue anywhere.
type rule struct{ cue, reply string }

// A model gives the reply of the last rule that applies, or else its first reply. Cues and replies must all differ.
type model struct {
	first string
	rules []rule // at most 4, or the weights overflow
}

// call is a reply that calls a tool, in the form that chatTemplate shows the server.
func call(tool, path string) string {
	return fmt.Sprintf("<tool_call>\n{\"name\": %q, \"arguments\": {\"path\": %q}}\n</tool_call>", tool, path)
}

const (
	turnStart = "<|im_start|>"
	turnEnd   = "<|im_end|>"

	chatTemplate = `{% if tools %}<|im_start|>system
{{ tools | tojson }}<|im_end|>
{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}
{% if message.content %}{{ message.content }}{% endif %}{% if message.tool_calls %}{% for call in message.tool_calls %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}{% endif %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`

	width  = 16
	window = 1 << 16
)

// What each place in a token's vector stands for.
const (
	isText  = 0
	isReply = 1
	isCue   = 2         // and on, a place for each rule
	sawCue  = width / 2 // likewise; attention writes these
)

// llama.cpp's kinds of token.
const (
	normalToken  = 1
	controlToken = 3
	wholeToken   = 4 // found in a text before the rest is split
	byteToken    = 6
)

type vocabulary struct {
	texts   []string
	kinds   []int32
	vectors tensor
}

func (v *vocabulary) add(text string, kind int32, place int) (id int) {
	vector := make([]float32, width)
	vector[place] = 1
	v.texts, v.kinds, v.vectors = append(v.texts, text), append(v.kinds, kind), append(v.vectors, vector)
	return len(v.texts) - 1
}

// file returns the model as GGUF. Text that is neither cue nor reply takes one token a byte.
func (m model) file() []byte {
	var v vocabulary
	for b := range 256 {
		v.add(fmt.Sprintf("<0x%02X>", b), byteToken, isText)
	}
	v.add("▁", normalToken, isText) // the tokenizer's space
	start, end := v.add(turnStart, controlToken, isText), v.add(turnEnd, controlToken, isText)

	type score struct{ token, place int }
	ranking := []score{{v.add(m.first, wholeToken, isReply), isText}}
	values, identity := zeros(width, width), zeros(width, width)
	for i, r := range m.rules {
		v.add(r.cue, wholeToken, isCue+i)
		values[sawCue+i][isCue+i], identity[sawCue+i][sawCue+i] = 1, 1
		ranking = append(ranking, score{v.add(r.reply, wholeToken, isReply), sawCue + i})
	}
	ranking = append(ranking, score{end, isReply})

	// One cue in a full window must outweigh all that ranks below it, by more than sampling can undo.
	output, weight := zeros(len(v.texts), width), float32(100)
	for _, s := range ranking {
		output[s.token][s.place] = weight
		weight *= 16 * window
	}

	var g gguf
	g.set("general.architecture", "llama")
	g.set("llama.context_length", window)
	g.set("llama.embedding_length", width)
	g.set("llama.feed_forward_length", width)
	g.set("llama.block_count", 1)
	g.set("llama.attention.head_count", 1)
	g.set("llama.attention.layer_norm_rms_epsilon", 1e-5)
	g.set("tokenizer.ggml.model", "llama")
	g.set("tokenizer.ggml.tokens", v.texts)
	g.set("tokenizer.ggml.token_type", v.kinds)
	g.set("tokenizer.ggml.bos_token_id", start)
	g.set("tokenizer.ggml.eos_token_id", end)
	g.set("tokenizer.ggml.add_bos_token", false)
	g.set("tokenizer.ggml.add_space_prefix", false)
	g.set("tokenizer.chat_template", chatTemplate)
	g.add("token_embd.weight", v.vectors)
	g.add("blk.0.attn_v.weight", values)
	g.add("blk.0.attn_output.weight", identity)
	g.add("output.weight", output)
	for _, name := range []string{"attn_q", "attn_k", "ffn_gate", "ffn_up", "ffn_down"} {
		g.add("blk.0."+name+".weight", zeros(width, width))
	}
	for _, name := range []string{"blk.0.attn_norm", "blk.0.ffn_norm", "output_norm"} {
		g.add(name+".weight", tensor{slices.Repeat([]float32{1}, width)})
	}
	return g.bytes()
}
