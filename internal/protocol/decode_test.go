package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

type everyKind struct {
	ID    wire.ID   `json:"id,omitempty"`
	Text  string    `json:"text,omitempty"`
	Count *int      `json:"count,omitempty"`
	Flag  bool      `json:"flag,omitempty"`
	Tags  []string  `json:"tags,omitempty"`
	IDs   []wire.ID `json:"ids,omitempty"`
}

type contact struct {
	Ref   string `json:"ref" arg:"short"`
	Alias string `json:"alias,omitempty"`
}

type everyOption struct {
	Exact     string            `json:"exact,omitempty" arg:"exact"`
	Untrimmed string            `json:"untrimmed,omitempty" arg:"untrimmed"`
	Patch     string            `json:"patch,omitempty" arg:"bytes"`
	Wait      int               `json:"wait,omitempty" arg:"signed"`
	Argv      []string          `json:"argv,omitempty" arg:"exact"`
	Allow     []string          `json:"allow,omitempty" arg:"items"`
	Contacts  []contact         `json:"contacts,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
}

func parse[Args any](arguments string) (Args, error) {
	return protocol.ParametersOf[Args]().Parse([]byte(arguments))
}

func assertMeans[Args any](t *testing.T, want Args, spellings ...string) {
	t.Helper()
	for _, arguments := range spellings {
		got, err := parse[Args](arguments)
		require.NoError(t, err, arguments)
		assert.Equal(t, want, got, arguments)
	}
}

func assertRefused[Args any](t *testing.T, causes map[string]string) {
	t.Helper()
	for arguments, cause := range causes {
		_, err := parse[Args](arguments)
		assert.ErrorContains(t, err, cause, arguments)
	}
}

func TestArgumentsAsModelsSendThemMeanTheSame(t *testing.T) {
	want := everyKind{ID: 41, Text: "7", Count: new(5), Flag: true, Tags: []string{"a", "b"}, IDs: []wire.ID{1, 2}}
	assertMeans(t, want,
		`{"id":"41","text":"7","count":5,"flag":true,"tags":["a","b"],"ids":["1","2"]}`,
		`{"id":41,"text":7,"count":"5","flag":"True","tags":"a, b,","ids":[1,2],"_meta":{},"wait_for_previous":true}`,
		`{ "id" : " #41 ", "text" : "7", "count" : 5.0, "flag" : "true", "tags" : [ "a,b" , null ], "ids" : "#1,#2" }`,
		`{"id":"https://wire.example/t/40#p41","text":"7","count":5,"flag":1,"tags":"[\"a\", \"b\"]","ids":"[1, 2]"}`,
		`{"id":41.0,"text":"\ufeff 7\n","count":"\"5\"","flag":" t ","tags":"a,b","ids":["1,2"],"unknown":null}`,
	)
}

func TestNullAndBlankAreAbsent(t *testing.T) {
	assertMeans(t, everyKind{},
		``, `null`, `{}`,
		`{"id":"","text":null,"count":" ","flag":null,"tags":null}`,
		`{"count":"null","flag":"null"}`,
	)
	assertMeans(t, everyKind{Tags: []string{}, IDs: []wire.ID{}}, `{"tags":"","ids":[]}`)
}

func TestOptionsKeepWhatMustBeKept(t *testing.T) {
	assertMeans(t, everyOption{Exact: "\ufeff a\n", Untrimmed: " a\n", Wait: -1},
		`{"exact":"\ufeff a\n","untrimmed":"\ufeff a\n","wait":"-1"}`)
	assertMeans(t, everyOption{Argv: []string{"--only=a,b", " ", ""}}, `{"argv":["--only=a,b"," ",""]}`)
	assertMeans(t, everyOption{Argv: []string{"[a", " b"}}, `{"argv":"[a, b"}`)
	assertMeans(t, everyOption{Allow: []string{""}}, `{"allow":[""]}`, `{"allow":[null]}`, `{"allow":" "}`)
	assertMeans(t, everyOption{Patch: "caf\xe9\xff\n"},
		`{"patch_base64":"Y2Fm6f8K"}`, `{"patch":"","patch_base64":" Y2Fm\r\n6f8K\n"}`)
	assertMeans(t, everyOption{Patch: "\xff\xfe"}, `{"patch_base64":"//4="}`, `{"patch_base64":"__4"}`)
}

func TestObjectsMayComeAsTextOrInShort(t *testing.T) {
	assertMeans(t, everyOption{Contacts: []contact{{Ref: "1"}, {Ref: "2"}}},
		`{"contacts":[{"ref":"1"},{"ref":2}]}`, `{"contacts":[1,"2"]}`, `{"contacts":"1, 2"}`,
		`{"contacts":"[{\"ref\":1},2]"}`)
	assertMeans(t, everyOption{Contacts: []contact{{Ref: "1", Alias: "a"}}},
		`{"contacts":{"ref":1,"alias":"a"}}`, `{"contacts":"{\"ref\":1,\"alias\":\"a\"}"}`)
	assertMeans(t, everyOption{Env: map[string]string{"A": " 1", "B": "2"}},
		`{"env":{"A":" 1","B":2}}`, `{"env":"{\"A\":\" 1\",\"B\":\"2\"}"}`)
	assertMeans(t, protocol.IgnoredArgs{}, `{"anything":1}`)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	assertRefused[everyKind](t, map[string]string{
		`[]`:              "JSON object",
		`{"id":"abc"}`:    `"abc" is not a post id`,
		`{"id":-1}`:       "not a post id",
		`{"text":["a"]}`:  "text must be a single string",
		`{"count":1.5}`:   "whole number",
		`{"count":-1}`:    "not negative",
		`{"count":"NaN"}`: "whole number",
		`{"flag":"si"}`:   "true or false",
		`{"tags":[{}]}`:   "list of strings",
		`{"Text":"a"}`:    "takes: id, text, count, flag, tags, ids.",
	})
	assertRefused[everyOption](t, map[string]string{
		`{"env":"A=1"}`:                "env must be an object",
		`{"env":{"A":[]}}`:             "Each value in env",
		`{"contacts":[{"alias":"a"}]}`: "ref is missing",
		`{"contacts":[{"ref":" "}]}`:   "ref is required",
		`{"contacts":[{"rfe":"1"}]}`:   `no argument "rfe"`,
	})
	assertRefused[protocol.NoArgs](t, map[string]string{`{"id":41}`: "takes none"})
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"id":"#41","text":7,"count":"5","flag":"true","tags":"[\"a\"]","ids":[1,null,"2,3"]}`)
	f.Add(`{"tags":" [","ids":"[[]]","count":1e400}`)
	f.Add(`{"contacts":["{\"ref\":1}",[]],"env":"{\"a\":null}","patch_base64":"6Q==","argv":[null]}`)

	type both struct {
		everyKind
		everyOption
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		got, err := parse[both](arguments)
		if err != nil {
			require.True(t, protocol.Refused(err, wire.Invalid), "%v", err)
			return
		}
		assert.True(t, got.ID >= 0 && (got.Count == nil || *got.Count >= 0))
	})
}
