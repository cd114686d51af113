package telegram

import (
	"strings"

	"agentgram/internal/bridge/markup"
)

// These are the characters that need a backslash in each place.
const (
	inProse = "_*[]()~`>#+-=|{}.!\\"
	inCode  = "`\\"
	inURL   = ")\\"
)

// MarkdownV2 writes text in the syntax of that name.
func MarkdownV2(text markup.Text) string {
	return markup.Syntax{
		Italic: "_", Bold: "*", Strike: "~",
		Prose: func(text string) string { return escape(text, inProse) },
		Code:  func(text string) string { return "`" + escape(text, inCode) + "`" },
		Block: func(language, text string) string { return "```" + language + "\n" + escape(text, inCode) + "```" },
		Link:  func(url string) (string, string) { return "[", "](" + escape(url, inURL) + ")" },
	}.Write(text)
}

func escape(text, special string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune(special, r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
