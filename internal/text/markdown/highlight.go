package markdown

import (
	"embed"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
)

// Chroma's rules backtrack, so one body gets only so much time; the rest of its code has no colour.
// 4,000 characters of real code need about a tenth of it.
const highlightTime = 200 * time.Millisecond

// Chroma's own lexers package would cost every start of the binary 4 ms.
//
//go:embed lexers/*.xml
var lexerFiles embed.FS

// lexers maps each name of a language to its lexer, which is loaded on first use.
var lexers = sync.OnceValue(func() map[string]func() chroma.Lexer {
	byName := map[string]func() chroma.Lexer{}
	for file, aliases := range map[string]string{
		"bash":       "sh shell zsh",
		"c":          "h cpp c++ cc hpp",
		"java":       "",
		"javascript": "js jsx mjs cjs node",
		"json":       "jsonc jsonl json5",
		"python":     "py python3",
		"rust":       "rs",
		"sql":        "postgres postgresql psql mysql sqlite",
		"toml":       "",
		"typescript": "ts tsx",
		"yaml":       "yml",
	} {
		load := sync.OnceValue(func() chroma.Lexer { return chroma.MustNewXMLLexer(lexerFiles, "lexers/"+file+".xml") })
		for name := range strings.FieldsSeq(file + " " + aliases) {
			byName[name] = load
		}
	}
	return byName
})

// IsCostly reports whether a body seems to have code that Chroma colours. It looks at fences alone, without parsing.
func IsCostly(body string) bool {
	for line := range strings.Lines(body) {
		_, info, fenced := strings.Cut(line, "```")
		if fenced && lexers()[languageIn(info)] != nil {
			return true
		}
	}
	return false
}

// token is a piece of code and its CSS class, which is empty for most.
type token struct{ class, text string }

// highlighter splits the code blocks of one body.
type highlighter struct {
	off   bool
	spent time.Duration
}

// split returns tokens whose texts add up to code, whatever a lexer makes of it.
func (h *highlighter) split(language, code string) []token {
	if language == "go" || language == "golang" {
		return splitGo(code)
	}
	lexer := lexers()[language]
	if lexer == nil || h.off {
		return []token{{text: code}}
	}

	tokens := h.lex(lexer(), code)
	for i, t := range tokens {
		rest, ok := strings.CutPrefix(code, t.text)
		if !ok {
			tokens = tokens[:i]
			break
		}
		code = rest
	}
	return append(tokens, token{text: code})
}

func (h *highlighter) lex(lexer chroma.Lexer, code string) (tokens []token) {
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code)
	if err != nil {
		return nil
	}

	start := time.Now()
	defer func() {
		h.spent += time.Since(start)
		_ = recover() // Chroma panics on some input. The tokens up to there are still good.
	}()

	for h.spent+time.Since(start) < highlightTime {
		t := next()
		if t == chroma.EOF {
			break
		}
		tokens = append(tokens, token{classOf(t.Type), t.Value})
	}
	return tokens
}

// classOf reduces Chroma's many types to the few that get a colour.
func classOf(t chroma.TokenType) string {
	switch {
	case t == chroma.KeywordType:
		return "kt"
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t == chroma.CommentPreproc:
		return "k"
	case t.InSubCategory(chroma.LiteralString), t == chroma.CommentPreprocFile:
		return "s"
	case t.InSubCategory(chroma.LiteralNumber):
		return "m"
	case t.InCategory(chroma.Comment):
		return "c"
	case t.InSubCategory(chroma.NameFunction), t == chroma.NameClass, t == chroma.NameDecorator:
		return "nf"
	case t.InSubCategory(chroma.NameBuiltin):
		return "nb"
	case t.InSubCategory(chroma.NameVariable):
		return "nv"
	case t == chroma.NameTag:
		return "nt"
	}
	return ""
}
