//go:build e2e

// Package commonmark checks the rendering of posts against every example in the CommonMark
// specification, which comes from the npm package commonmark-spec.
package commonmark

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/testkit/prose"
	"agentgram/internal/text/markdown"
)

type example struct{ markdown, html string }

// examples returns them by their number in the specification.
func examples(t *testing.T) map[int]example {
	spec, err := os.ReadFile("../node_modules/commonmark-spec/spec.txt")
	require.NoError(t, err, "run npm ci in e2e")
	// Most links in the examples are relative, and ours must be absolute to be links at all.
	text := strings.ReplaceAll(string(spec), "→", "\t")
	relativeLink := regexp.MustCompile(`(?m)(^|[ (<":])/(ur[li]|my|foo|bar|baz|path|f)`)
	text = relativeLink.ReplaceAllString(text, "${1}https://a.example/$2")
	text = strings.ReplaceAll(text, "train.jpg", "https://a.example/train.jpg")

	found := map[int]example{}
	exampleBlock := regexp.MustCompile("(?ms)^`{32} example\n(.*?)^\\.\n(.*?)^`{32}$")
	for i, match := range exampleBlock.FindAllStringSubmatch(text, -1) {
		found[i+1] = example{match[1], match[2]}
	}
	require.Len(t, found, 652)
	return found
}

func parse(t *testing.T, html string) *goquery.Selection {
	doc, err := goquery.NewDocumentFromReader(strings.NewReader("<body>" + html))
	require.NoError(t, err)
	return doc.Find("body")
}

func unwrap(s *goquery.Selection) { s.BeforeSelection(s.Contents()).Remove() }

// withOurDifferences applies what we do differently on purpose to the HTML that is specified.
func withOurDifferences(page *goquery.Selection) *goquery.Selection {
	for _, image := range page.Find("img").EachIter() {
		image.Nodes[0].Data = "a"
		image.Nodes[0].DataAtom = atom.A
		image.SetAttr("href", image.AttrOr("src", "")).RemoveAttr("src")
		image.SetText(image.AttrOr("alt", "")).RemoveAttr("alt")
	}
	followed := regexp.MustCompile(`(?i)^(https?://|mailto:)`)
	for _, link := range page.Find("a").EachIter() {
		href := link.AttrOr("href", "")
		if !followed.MatchString(href) || link.ParentsFiltered("a").Length() > 0 {
			unwrap(link)
		} else if link.Text() == "" {
			link.SetText(href)
		}
	}
	for _, heading := range page.Find("h1, h2, h3, h4, h5, h6").EachIter() {
		heading.SetAttr("class", "md-h md-"+heading.Nodes[0].Data)
		heading.Nodes[0].Data = "p"
	}
	return page
}

// essence drops what we add (colours, attributes, links on bare addresses and ids, emphasis in an
// image's text, the words that Markdown would hide) and the white space that a browser ignores.
func essence(t *testing.T, page *goquery.Selection, source string) string {
	for _, added := range page.Find(".md-note").EachIter() {
		if next := added.Nodes[0].NextSibling; next != nil && next.Type == html.TextNode {
			next.Data = strings.TrimPrefix(next.Data, "\n")
		}
	}
	page.Find(".md-note, .md-aside, .md-language, .md-line").Remove()
	page.Find("ol, li").RemoveAttr("class").RemoveAttr("value")
	for _, postRef := range page.Find(`a[href^="/t/"]`).EachIter() {
		unwrap(postRef)
	}
	for _, added := range page.Find("pre span, .md-image em").EachIter() {
		unwrap(added)
	}
	page.Find("pre, code, a").RemoveAttr("tabindex").RemoveAttr("class").RemoveAttr("rel")
	for _, link := range page.Find("a").EachIter() {
		scheme, rest, _ := strings.Cut(link.AttrOr("href", ""), ":")
		href := strings.ToLower(scheme) + ":" + rest
		text := link.Text()
		link.SetAttr("href", href)
		slices.SortFunc(link.Nodes[0].Attr, func(a, b html.Attribute) int { return strings.Compare(a.Key, b.Key) })
		bare := text == href || "mailto:"+text == href
		if bare && !strings.Contains(source, "<"+text+">") && len(link.Nodes[0].Attr) == 1 {
			unwrap(link)
		}
	}
	written, err := page.Html()
	require.NoError(t, err)
	return strings.TrimSpace(regexp.MustCompile(`(<li>)\n| +(<br/>)`).ReplaceAllString(written, "$1$2"))
}

// passesHTML reports whether the specification lets raw HTML through in this example.
func passesHTML(number int) bool {
	const firstBlock, lastBlock = 148, 191
	return firstBlock <= number && number <= lastBlock || slices.Contains([]int{
		21, 31, 201, 308, 309, 344, 475, 476, 477, 491, 494, 524, 536, 613, 614, 615, 616, 617, 623, 625, 626, 627,
		628, 629, 630, 631, 642, 643,
	}, number)
}

// keepsMarks reports whether we show as text some marks that this example reads as markup: emphasis inside a word,
// a name such as __init__, the backslash before a quotation mark, or the brackets of a link that cannot be followed.
func keepsMarks(number int) bool {
	return slices.Contains([]int{
		12, 15, 194, 195, 200, 203, 204, 206, 355, 356, 370, 381, 389, 396, 399, 402, 406, 411, 415, 416, 417, 425,
		429, 458, 462, 596, 598, 599, 601, 632,
	}, number)
}

func withoutMarks(page *goquery.Selection) string {
	shown := page.Clone()
	shown.Find(".md-note, .md-aside").Remove()
	return regexp.MustCompile(`[*_<>\[\]\\\s]`).ReplaceAllString(shown.Text(), "")
}

// impossibleHost is the example that links to a host with a backtick in its name. We show its text.
const impossibleHost = 346

func TestExamplesRenderAsSpecified(t *testing.T) {
	for number, e := range examples(t) {
		got := parse(t, markdown.Render(e.markdown))
		want := parse(t, e.html)
		switch {
		case number == impossibleHost:
			assert.Equal(t, e.markdown, got.Text())
		case keepsMarks(number):
			assert.Equal(t, withoutMarks(withOurDifferences(want)), withoutMarks(got), "example %d", number)
			assert.Greater(t, len(got.Text()), len(want.Text()), "example %d", number)
		case passesHTML(number):
			others := got.Find("*").Not("p, em, strong, pre, code, code span, ul, li, blockquote, a[rel], br, " +
				"span.md-aside")
			assert.Zero(t, others.Length(), "example %d", number)
			for _, word := range regexp.MustCompile(`\pL{2,}`).FindAllString(want.Text(), -1) {
				assert.Contains(t, got.Text(), word, "example %d", number)
			}
		default:
			assert.Equal(t, essence(t, withOurDifferences(want), e.markdown), essence(t, got, e.markdown),
				"example %d: %q", number, e.markdown)
		}
	}
}

func TestEveryWordOfEveryExampleIsVisible(t *testing.T) {
	for number, e := range examples(t) {
		assert.Empty(t, prose.Missing(e.markdown, prose.OnPage(markdown.Render(e.markdown))),
			"example %d on a page: %q", number, e.markdown)
		assert.Empty(t, prose.Missing(e.markdown, prose.InChat(markup.Parse(e.markdown))),
			"example %d in a chat: %q", number, e.markdown)
	}
}
