package source

import (
	"index/suffixarray"
	"slices"
	"strings"
)

// smallText is the most bytes that are quicker to read through than to look up in an index.
const smallText = 1024

// A Haystack is a string that may be searched many times. It is not safe for concurrent use.
type Haystack struct {
	text  string
	scans int
	index *suffixarray.Index
}

// NewHaystack returns the haystack of text.
func NewHaystack(text string) *Haystack { return &Haystack{text: text} }

// Count returns how often piece stands in the text without overlapping itself.
func (h *Haystack) Count(piece string) (count int) {
	free := 0
	for _, at := range h.find(piece) {
		if at >= free {
			count, free = count+1, at+len(piece)
		}
	}
	return count
}

// find returns every offset at which piece stands, in order. An empty piece stands nowhere.
func (h *Haystack) find(piece string) (found []int) {
	if h.scans++; h.scans > scansBeforeIndex && len(h.text) > smallText {
		if h.index == nil {
			h.index = suffixarray.New([]byte(h.text))
		}
		found = h.index.Lookup([]byte(piece), -1)
		slices.Sort(found)
		return found
	}
	for at := 0; piece != ""; at++ {
		i := strings.Index(h.text[at:], piece)
		if i < 0 {
			break
		}
		at += i
		found = append(found, at)
	}
	return found
}
