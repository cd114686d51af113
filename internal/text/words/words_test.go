package words_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"agentgram/internal/text/words"
)

// requireFound does what the store asks of Postgres.
func requireFound(t *testing.T, typed string, q words.Query, body string) {
	t.Helper()
	require.Subset(t, words.Index("", nil, body), q.Terms, "%q in %q", typed, body)
	for _, phrase := range q.Phrases {
		require.Regexp(t, "(?i)"+phrase, norm.NFKC.String(body), "%q", typed)
	}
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

func FuzzSearch(f *testing.F) {
	f.Add(`"c++ v1.9" NewClient`, "Use c++ v1.9 with NewClient and go1.25, as the docs of http.Client say.", uint8(20))
	f.Add("“数据库”", "这些数字没有问题，我们的数据库连接失败了", uint8(4))
	f.Add("a\u0301.\xff", "\ufdfa a\u0301_b\xff", uint8(0))
	f.Fuzz(func(t *testing.T, typed, body string, length uint8) {
		require.IsIncreasing(t, words.Index(typed, []string{typed}, body))
		q, err := words.Parse(typed)
		if err != nil {
			return
		}
		require.Subset(t, words.Index("", nil, typed), q.Terms)
		require.Subset(t, words.Index(typed, nil, ""), q.TitleTerms)
		for _, phrase := range q.Phrases {
			_, err := regexp.Compile(phrase)
			require.NoError(t, err)
		}
		excerpt, cut := q.Excerpt(body, int(length))
		require.LessOrEqual(t, utf8.RuneCountInString(excerpt), int(length))
		require.Equal(t, utf8.RuneCountInString(body) > int(length), cut)
		if utf8.ValidString(body) {
			require.Contains(t, body, strings.TrimPrefix(excerpt, "…"))
		}
	})
}
