package api

import (
	"unicode"

	"github.com/bugbot/bugbot/bugbot/agent"
)

const (
	smallestWindow = 2048

	// padding lengthens the task. A server that has cut or dropped the task counts no more tokens for it.
	padding = "\n\n(This line only checks that the task arrives whole.)"
)

// A gauge tells from a server's token counts whether it reads the whole conversation.
// Ollama cuts a long prompt, and later drops the oldest messages, without saying so.
type gauge struct {
	least  int // tokens, by the text of the task and the tools' results
	due    int // tokens, by the earlier counts and the results since
	most   int // tokens, at one for each byte since the last count
	spoken int // the model's own tokens, which a server may leave out of any turn as old reasoning
}

// add notes text that joins the conversation.
func (g *gauge) add(text string) {
	tokens := leastTokens(text)
	g.least += tokens
	g.due += tokens
	g.most += len(text)
}

// accept notes the counts of a turn that was read whole.
func (g *gauge) accept(u agent.Usage) {
	g.due = max(min(g.due, u.InputTokens), u.InputTokens-g.spoken)
	g.most = u.InputTokens + u.OutputTokens
	g.spoken += u.OutputTokens
}

// rulesOut reports whether the conversation cannot have so few tokens.
func (g *gauge) rulesOut(counted int) bool { return counted < g.least }

// doubts reports whether the count looks like that of a cut, as an honest one may by chance.
func (g *gauge) doubts(counted int) bool {
	if g.most < smallestWindow {
		return false
	}
	// Ollama cuts to the window, or to half of it and of the 4 or 5 tokens that it keeps at the start.
	halved := isWindow(2*counted-4) || isWindow(2*counted-6)
	sparse := 2*counted < 3*g.least // code takes about twice its least
	return counted < g.due || isWindow(counted) || halved && sparse
}

func isWindow(tokens int) bool {
	return tokens >= smallestWindow && (tokens%1024 == 0 || tokens%1000 == 0)
}

// leastTokens is fewer than the tokens of text. Tokenizers split text where a run of
// letters or of digits ends, so each run takes one at least; a tenth is taken off for
// exceptions such as "it's".
func leastTokens(text string) int {
	const bytesPerToken = 5 // code takes 3 to 4
	var runs int
	var inWord, inNumber bool
	for _, r := range text {
		word, number := unicode.IsLetter(r) || unicode.IsMark(r), unicode.IsDigit(r)
		if word && !inWord || number && !inNumber {
			runs++
		}
		inWord, inNumber = word, number
	}
	return min(runs*9/10, len(text)/bytesPerToken)
}
