package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"

	"agentgram/internal/text/patch"
	"agentgram/internal/wire"
)

const (
	// A page is full when its text and its markup come to about pageBytes.
	pageBytes = 512 << 10
	lineBytes = 80
	partBytes = 300 // of a file or a commit

	// No real change of the largest size has this many. One that does is shown as text, without being parsed.
	maxPagedLines = 200_000
	maxPagedParts = 25_000

	maxStartChars = 120
)

// PatchPage is one page of a patch of any size.
type PatchPage struct {
	HTML   string
	Number int      // from 1
	Starts []string // for each page, the file that it starts in, if any. This is text, not HTML.
}

// RenderPatchPage returns the page of a patch that is nearest to number. Between them the pages show every line
// that is not routine.
func RenderPatchPage(text string, number int) PatchPage {
	text = strings.TrimPrefix(text, "\ufeff")
	parts := strings.Count(text, "\ndiff ") + strings.Count(text, "\n+++ ") + strings.Count(text, "\nFrom ")
	if strings.Count(text, "\n") > maxPagedLines || parts > maxPagedParts {
		return textPage(text, number)
	}

	parsed := patch.Parse(text)
	if len(parsed.Files()) == 0 {
		return textPage(text, number)
	}

	var p pager
	for _, commit := range parsed.Commits {
		p.addCommit(commit)
	}
	number = min(max(number, 1), len(p.pages))
	return PatchPage{HTML: renderCommits(parsed, p.pages[number-1]), Number: number, Starts: p.starts}
}

// textPage is a page of a patch that cannot be shown file by file.
func textPage(text string, number int) PatchPage {
	var pages []string
	for len(text) > MaxWholePatch {
		end := endOfPage(text)
		pages = append(pages, text[:end])
		text = text[end:]
	}
	pages = append(pages, text)

	number = min(max(number, 1), len(pages))
	return PatchPage{HTML: asText(pages[number-1]), Number: number, Starts: make([]string, len(pages))}
}

// endOfPage cuts a long text after a line, or else between two characters.
func endOfPage(text string) int {
	if end := strings.LastIndexByte(text[:MaxWholePatch], '\n'); end > MaxWholePatch/2 {
		return end + 1
	}

	end := MaxWholePatch
	for end > MaxWholePatch-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

// pager deals a patch out to pages. A commit or a file can continue on the next page.
type pager struct {
	pages  [][]patch.Commit
	starts []string
	room   int // on the last page
}

func (p *pager) addCommit(commit patch.Commit) {
	if p.room <= 0 {
		p.turnPage()
	}
	p.room -= partBytes + len(commit.Header) + len(commit.Message) + len(commit.Trailer)

	opening := commit
	opening.Files = nil
	opening.Trailer = ""
	last := len(p.pages) - 1
	p.pages[last] = append(p.pages[last], opening)

	for _, file := range commit.Files {
		p.addFile(file)
	}
	p.lastCommit().Trailer = commit.Trailer
}

// addFile splits only a file that is longer than a page.
func (p *pager) addFile(file patch.File) {
	rest := slices.DeleteFunc(slices.Clone(file.Lines), file.Routine)
	for first := true; first || len(rest) > 0; first = false {
		if p.room <= 0 {
			p.turnPage()
			p.pages[len(p.pages)-1] = []patch.Commit{{}}
		}
		if start := &p.starts[len(p.starts)-1]; *start == "" {
			*start = wire.FirstChars(file.Title(), maxStartChars)
		}

		var lines, size int
		for lines < len(rest) && size < pageBytes {
			size += lineBytes + len(rest[lines].Text)
			lines++
		}
		p.room -= partBytes + size

		file.Lines = rest[:lines]
		rest = rest[lines:]
		commit := p.lastCommit()
		commit.Files = append(commit.Files, file)
	}
}

func (p *pager) turnPage() {
	p.pages = append(p.pages, nil)
	p.starts = append(p.starts, "")
	p.room = pageBytes
}

func (p *pager) lastCommit() *patch.Commit {
	page := p.pages[len(p.pages)-1]
	return &page[len(page)-1]
}
