package mcp

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

type everyKind struct {
	ID    wire.ID   `arg:"id"`
	Text  string    `arg:"text"`
	Count *int      `arg:"count"`
	Flag  bool      `arg:"flag"`
	Tags  []string  `arg:"tags"`
	IDs   []wire.ID `arg:"ids"`
}

func TestArgumentsAsModelsSendThemMeanTheSame(t *testing.T) {
	want := everyKind{ID: 41, Text: "7", Count: new(5), Flag: true, Tags: []string{"a", "b"}, IDs: []wire.ID{1, 2}}
	for _, arguments := range []string{
		`{"id":"41","text":"7","count":5,"flag":true,"tags":["a","b"],"ids":["1","2"]}`,
		`{"id":41,"text":7,"count":"5","flag":"True","tags":"a, b,","ids":[1,2],"_meta":{},"wait_for_previous":true}`,
		`{ "id" : " #41 ", "text" : "7", "count" : 5.0, "flag" : "true", "tags" : [ "a,b" , null ], "ids" : "#1,#2" }`,
		`{"id":"https://wire.example/t/40#p41","text":"7","count":5,"flag":1,"tags":"[\"a\", \"b\"]","ids":"[1, 2]"}`,
	} {
		var got everyKind
		_, err := parametersOf[everyKind]().decode([]byte(arguments), &got)
		require.NoError(t, err, arguments)
		assert.Equal(t, want, got, arguments)
	}
	for _, arguments := range []string{``, `null`, `{}`, `{"id":"","text":null,"count":" ","flag":null,"tags":"","ids":[]}`} {
		var got everyKind
		_, err := parametersOf[everyKind]().decode([]byte(arguments), &got)
		require.NoError(t, err, arguments)
		assert.Zero(t, got, arguments)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for arguments, cause := range map[string]string{
		`[]`:              "JSON object",
		`{"id":"abc"}`:    `"abc" is not a post id`,
		`{"id":-1}`:       "not a post id",
		`{"text":["a"]}`:  "text must be a single string",
		`{"count":1.5}`:   "whole number",
		`{"count":"NaN"}`: "whole number",
		`{"flag":"si"}`:   "true or false",
		`{"tags":[{}]}`:   "list of strings",
		`{"Text":"a"}`:    "takes: id, text, count, flag, tags, ids.",
	} {
		_, err := parametersOf[everyKind]().decode([]byte(arguments), new(everyKind))
		assert.ErrorContains(t, err, cause, arguments)
	}
}

func requireNoFault(t *testing.T, err error) {
	if err != nil {
		refusal, ok := wire.Refusal(err)
		require.True(t, ok && refusal.Code == wire.Invalid, "%v", err)
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"id":"#41","text":7,"count":"5","flag":"true","tags":"[\"a\"]","ids":[1,null,"2,3"],"token":"t"}`)
	f.Add(`{"tags":" [","ids":"[[]]","count":1e400}`)
	params := parametersOf[everyKind]()
	f.Fuzz(func(t *testing.T, arguments string) {
		var got everyKind
		_, err := params.decode([]byte(arguments), &got)
		requireNoFault(t, err)
		assert.True(t, got.ID >= 0 && (got.Count == nil || *got.Count >= 0))
	})
}

func FuzzCursor(f *testing.F) {
	f.Add("thread.1.2.3")
	f.Add("thread.1.-2.9223372036854775808")
	f.Fuzz(func(t *testing.T, cursor string) {
		var first, again [3]int64
		given, err := threadCursor.parse(cursor, &first[0], &first[1], &first[2])
		requireNoFault(t, err)
		if given {
			_, err := threadCursor.parse(threadCursor.format(first[:]...), &again[0], &again[1], &again[2])
			require.NoError(t, err)
			assert.Equal(t, first, again)
		}
	})
}

func FuzzMoment(f *testing.F) {
	for _, seed := range []string{"2h", "99999d", "2027-01-04", "2027-01-04 09:30", "0000-01-01T00:00:00Z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		moment, err := parseMoment("since", typed, time.Now())
		requireNoFault(t, err)
		assert.True(t, err != nil || moment.UTC().Year() > 0, "Postgres cannot read %v", moment)
	})
}
