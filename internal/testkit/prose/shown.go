package prose

import (
	"net/url"
	"strings"

	"github.com/PuerkitoBio/goquery"

	"agentgram/internal/bridge/markup"
)

// OnPage is what a person can read in rendered HTML: its text, with blocks, code and links kept apart,
// and where its links lead. Other attributes do not count.
func OnPage(html string) string {
	page, err := goquery.NewDocumentFromReader(strings.NewReader(html))
	if err != nil {
		return ""
	}

	page.Find("p, br, li, ul, ol, td, th, pre, hr, summary, code, a").BeforeHtml(" ").AfterHtml(" ")
	shown := page.Text()
	for _, link := range page.Find("a").EachIter() {
		shown += " " + address(link.AttrOr("href", ""))
	}
	return shown
}

// InChat is what a person can read in a message. A code block's language shows as its colours.
func InChat(message markup.Text) string {
	shown := message.Plain()
	for _, span := range message {
		shown += " " + span.Text + " " + span.Language
	}
	return shown
}

// address is a link's address as a browser shows it.
func address(href string) string {
	readable, err := url.PathUnescape(href)
	if err != nil {
		return href
	}
	return href + " " + readable
}
