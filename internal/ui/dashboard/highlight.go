package dashboard

import (
	"path"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/bugbot/bugbot/internal/ui/render"
)

// tokenStyles keeps to the terminal's own palette, which suits its background.
var tokenStyles = map[chroma.TokenType]render.Style{
	chroma.Keyword: "35", chroma.KeywordType: render.Cyan, chroma.NameBuiltin: render.Cyan, chroma.NameFunction: "34",
	chroma.LiteralString: render.Green, chroma.LiteralNumber: render.Yellow, chroma.Comment: render.Dim,
}

// highlight splits code into lines of styled text, or returns nil if the file's language is unknown.
func highlight(file, code string) (lines [][]render.Span) {
	lexer := lexers.Match(path.Base(file))
	if lexer == nil {
		return nil
	}
	tokens, err := chroma.Tokenise(chroma.Coalesce(lexer), nil, code+"\n")
	if err != nil {
		return nil
	}
	for _, line := range chroma.SplitTokensIntoLines(tokens) {
		var spans []render.Span
		for _, t := range line {
			spans = append(spans, tokenStyle(t.Type).Of(strings.TrimSuffix(t.Value, "\n")))
		}
		lines = append(lines, spans)
	}
	return lines
}

func tokenStyle(t chroma.TokenType) render.Style {
	for _, kind := range []chroma.TokenType{t, t.SubCategory(), t.Category()} {
		if style, ok := tokenStyles[kind]; ok {
			return style
		}
	}
	return render.Plain
}
