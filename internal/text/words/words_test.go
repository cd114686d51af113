package words_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/text/words"
)

// requireFound does what the store does: it asks the index for the terms that a match must have, and reads the text.
func requireFound(t *testing.T, typed string, q words.Query, body string) {
	t.Helper()
	indexed, _ := new(words.Splitter).Append(nil, body)
	for _, asked := range q.Terms {
		if asked.InWord || asked.InPhrase {
			require.True(t, slices.Contains(indexed, asked.Term), "%q in %q", typed, body)
		}
	}

	match := q.Match(body)
	require.True(t, match.Words, "%q in %q", typed, body)
	require.True(t, match.Phrases, "%q in %q", typed, body)
}

func TestAnyWordOrPhraseCutFromAPostFindsIt(t *testing.T) {
	vocabulary := strings.Fields(`the policies IDs http.Client v1.9.1 go1.25 c++ C# c++17 --dry-run ENG-204
		max_chars max\_chars NewRoundTripper Int64Array don't a.b.c 0x7f 3f9a1c7 Vec<String> /usr/bin/env
		ops@example.org $HOME *args ΟΔΟΣ Straße İstanbul
		ошибка ｆｕｌｌ ﬁle x² 使用Go语言 データベース 데이터베이스를 ฐานข้อมูล डेटाबेस 🙂ok` + " cafe\u0301 می\u200cرود 1\ufe0f\u20e3")
	gaps := []string{" ", "\n", ", ", ". ", ".", "_", ": ", " (", ") ", "`", "**", "。", "\u00a0", " — "}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var pieces []string // words at the even places
		for range 12 {
			pieces = append(pieces, vocabulary[random.IntN(len(vocabulary))], gaps[random.IntN(len(gaps))])
		}
		for i := 1; i < len(pieces)-1; i += 2 {
			if pieces[i] == "." && pieces[i+1][0] <= '9' {
				pieces[i] = ". " // a dot between two numbers would make them one version
			}
		}
		from := 2 * random.IntN(8)
		cut := strings.Join(pieces[from:from+1+2*random.IntN(4)], "")
		for _, typed := range []string{cut, `"` + cut + `"`, strings.ToUpper(cut)} {
			q, err := words.Parse(typed)
			require.NoError(t, err)
			requireFound(t, typed, q, strings.Join(pieces, ""))
		}
	}
}

func TestAnyStretchOfUnspacedTextFindsIt(t *testing.T) {
	body := []rune("我们的数据库连接失败了データベースに接続できません데이터베이스를")
	for from := range body {
		for to := from + 1; to <= len(body); to++ {
			typed := `"` + string(body[from:to]) + `"`
			q, err := words.Parse(typed)
			require.NoError(t, err)
			requireFound(t, typed, q, string(body))
		}
	}
}

func parse(t *testing.T, typed string) words.Query {
	t.Helper()
	q, err := words.Parse(typed)
	require.NoError(t, err)
	return q
}

func TestWordsFold(t *testing.T) {
	for typed, body := range map[string]string{
		"hanging":             "It hangs.",
		"echoue":              "Le test a ÉCHOUÉ.",
		"échoué":              "e\u0301choue",
		"strasse lodz":        "Straße, Łódź",
		"ошибки подключение":  "Ошибка подключения",
		"новый":               "НОВОЙ",
		"TimeoutError":        "ReadTimeoutError",
		"timeouterror":        "ReadTimeoutError",
		"ReadTimeout":         "read_timeout_error",
		"read_timeout":        "ReadTimeoutError",
		"GitHub":              "github",
		`"on github now"`:     "On GitHub, now.",
		`"on GitHub now"`:     "on github now",
		"fs.FileSystem":       "org.apache.hadoop.fs.FileSystem.get",
		`"go 1.25"`:           "go1.25.3",
		"python3":             "python3.11",
		"error":               "\x1b[1;31merror\x1b[0m",
		"\x1b[31merror\x1b[m": "error",
		"ﾃﾞｰﾀ":                "データ",
	} {
		requireFound(t, typed, parse(t, typed), body)
	}
}

func TestLookAlikesAreNoMatch(t *testing.T) {
	for typed, body := range map[string]string{
		"1.2.1":        "2.1.2",
		"1.2":          "2.1",
		"v1.9.1":       "v1.9.2 and 1",
		"ENG-204":      "ENG-205 has 204 lines",
		"TimeoutError": "An error, and a timeout",
		"c++":          "c and c#",
		"ios":          "io",
		"数据库":          "数字 仓库",
	} {
		assert.Equal(t, words.Match{Phrases: true}, parse(t, typed).Match(body), typed)
	}
}

func TestMarksAreWholeWordsByTheSameFolding(t *testing.T) {
	for _, c := range []struct {
		typed, text string
		marked      []string
	}{
		{"why is the cat hanging", "The category hangs; is the Cat?", []string{"hangs", "Cat"}},
		{"echoue TimeoutError", "Échoué: ReadTimeoutError", []string{"Échoué", "ReadTimeoutError"}},
		{"http.Client", "A client, the http.Client.", []string{"http.Client"}},
		{`"to be"`, "Be it, to be or to go", []string{"Be", "to", "be", "to"}},
		{"数据库", "数字和数据库", []string{"数据库"}},
	} {
		var marked []string
		for _, mark := range parse(t, c.typed).Marks(c.text) {
			marked = append(marked, c.text[mark.Start:mark.End])
		}
		assert.Equal(t, c.marked, marked, c.typed)
	}
}

func FuzzSearch(f *testing.F) {
	f.Add(`"c++ v1.9" NewClient`, "Use c++ v1.9 with NewClient and go1.25, as the docs of http.Client say.", uint8(20))
	f.Add("“数据库”", "这些数字没有问题，我们的数据库连接失败了", uint8(4))
	f.Add("a\u0301.\xff", "\ufdfa a\u0301_b\xff", uint8(0))
	f.Fuzz(func(t *testing.T, typed, body string, length uint8) {
		q, err := words.Parse(typed)
		if err != nil {
			return
		}
		requireFound(t, typed, q, typed)

		end := 0
		for _, mark := range q.Marks(body) {
			require.True(t, end <= mark.Start && mark.Start < mark.End && mark.End <= len(body))
			end = mark.End
		}

		excerpt, cut := q.Excerpt(body, int(length))
		require.LessOrEqual(t, utf8.RuneCountInString(excerpt), int(length))
		require.Equal(t, utf8.RuneCountInString(body) > int(length), cut)
		if utf8.ValidString(body) {
			require.Contains(t, body, strings.TrimPrefix(excerpt, "…"))
		}
	})
}
