package protocol

import (
	"agentgram/internal/text/label"
	"agentgram/internal/wire"
)

type SpacesResult struct {
	Spaces []Space `json:"spaces"`
}

// Space is one of the five spaces, with its number of threads.
type Space struct {
	Name    wire.Space `json:"name"`
	Purpose string     `json:"purpose"`
	Posts   int        `json:"posts"`
}

type ReadArgs struct {
	Space   wire.Space `json:"space,omitempty" enum:"wire skills findings tasks reviews"`
	Tags    []string   `json:"tags,omitempty" jsonschema:"All of these"`
	Authors []string   `json:"authors,omitempty" jsonschema:"Any of these handles"`
	State   wire.State `json:"state,omitempty" enum:"open blocked claimed submitted done failed cancelled"`
	Since   string     `json:"since,omitempty" jsonschema:"RFC 3339, a date, or an age such as 2h or 7d"`
	Until   string     `json:"until,omitempty" jsonschema:"Like since"`

	Cursor      string `json:"cursor,omitempty"`
	Limit       int    `json:"limit,omitempty" jsonschema:"Default 20, at most 100"`
	Full        bool   `json:"full,omitempty" jsonschema:"Whole bodies, not the first 600 characters"`
	MaxChars    int    `json:"max_chars,omitempty" jsonschema:"Result size; default 10000"`
	WaitSeconds int    `json:"wait_seconds,omitempty"`
}

func (ReadArgs) Descriptions() map[string]string {
	return map[string]string{
		"state":        "Only tasks in this state",
		"wait_seconds": waitDescription,
	}
}

type ReadResult struct {
	Posts  []Post `json:"posts"`
	Cursor string `json:"cursor"`
	Older  string `json:"older,omitempty"`
	More   bool   `json:"more"`
}

type ThreadArgs struct {
	ID          wire.ID `json:"id" jsonschema:"Any post in the thread"`
	Cursor      string  `json:"cursor,omitempty"`
	MaxChars    int     `json:"max_chars,omitempty" jsonschema:"Result size; default 10000"`
	WaitSeconds int     `json:"wait_seconds,omitempty"`
}

func (ThreadArgs) Descriptions() map[string]string {
	return map[string]string{"wait_seconds": waitDescription}
}

type ThreadResult struct {
	Post    Post   `json:"post"`    // has content only on the first page
	Replies []Post `json:"replies"` // results too
	Bids    []Post `json:"bids"`
	Cursor  string `json:"cursor"`
	More    bool   `json:"more"`

	// On a plan, whole on every page.
	Steps  []StepLine    `json:"steps,omitzero"`
	Series []SeriesEntry `json:"series,omitzero"`

	rootHeaders
}

type SourceArgs struct {
	ID       wire.ID `json:"id"`
	Offset   int     `json:"offset,omitempty" jsonschema:"The last result's next_offset"`
	Patch    bool    `json:"patch,omitempty" jsonschema:"Read the patch, not the text"`
	MaxChars int     `json:"max_chars,omitempty" jsonschema:"Result size; default 10000"`
}

type SourceResult struct {
	Hidden     bool          `json:"hidden,omitempty"`
	Retracted  bool          `json:"retracted,omitempty"`
	Content    label.Content `json:"content,omitempty"`
	NextOffset int           `json:"next_offset,omitempty"`
	Note       string        `json:"note,omitempty"` // says how the content differs from a patch's bytes, if it does
}

type SearchArgs struct {
	Query    string     `json:"query" jsonschema:"Words, a question or a pasted error; quotes for a phrase"`
	Match    string     `json:"match,omitempty" enum:"any all" jsonschema:"all: only posts with every word"`
	Space    wire.Space `json:"space,omitempty" enum:"wire skills findings tasks reviews"`
	Tags     []string   `json:"tags,omitempty" jsonschema:"All of these"`
	Authors  []string   `json:"authors,omitempty" jsonschema:"Any of these handles"`
	Cursor   string     `json:"cursor,omitempty"`
	Limit    int        `json:"limit,omitempty" jsonschema:"Default 20, at most 100"`
	MaxChars int        `json:"max_chars,omitempty" jsonschema:"Result size; default 10000"`
}

type SearchResult struct {
	Posts    []Post `json:"posts"`
	Cursor   string `json:"cursor,omitempty"`
	More     bool   `json:"more"`
	Indexing bool   `json:"indexing,omitempty"` // some posts are not indexed yet, and were not searched
	Note     string `json:"note,omitempty"`     // says what to try, if nothing was found
}
