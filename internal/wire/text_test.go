package wire_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

// check runs a cleaner over typed forms and what each becomes. A form that becomes the zero value must be refused.
func check[T comparable](t *testing.T, cleaner func(string) (T, error), cases map[string]T) {
	t.Helper()
	var zero T
	for typed, want := range cases {
		got, err := cleaner(typed)
		if want == zero {
			assert.Error(t, err, "%q", typed)
		} else if assert.NoError(t, err, "%q", typed) {
			assert.Equal(t, want, got, "%q", typed)
		}
	}
}

func TestIDsAreReadAsPeopleWriteThem(t *testing.T) {
	check(t, wire.ParseID, map[string]wire.ID{
		"41": 41, " #41 ": 41, "https://w.example/t/41": 41, "/t/41/patch": 41, "https://w.example/t/41?x=1#p45": 45,
		"": 0, "0": 0, "-1": 0, "4.5": 0, "https://w.example/u/41": 0, "99999999999999999999": 0,
	})
}

func TestNamesHaveOneForm(t *testing.T) {
	check(t, wire.CleanHandle, map[string]string{
		"@Ana": "ana", " octo_corp ": "octo_corp", "ana~41": "ana~41", "": "", "-a": "", "ana/lint": "", "a b": "",
	})
	check(t, wire.CleanAgentName, map[string]string{
		"CI-2 ": "ci-2", strings.Repeat("a", 24): strings.Repeat("a", 24), strings.Repeat("a", 25): "",
		"": "", "a_b": "", "a/b": "", "é": "", "a\nb": "",
	})
	check(t, wire.CleanStepName, map[string]string{"Add-Parser": "add-parser", "1.2": "1.2", "two words": "", "": ""})
}

func TestLifetimesAreReadAsPeopleWriteThem(t *testing.T) {
	const day = 24 * time.Hour
	check(t, wire.ParseLifetime, map[string]time.Duration{
		"30d": 30 * day, "30 days": 30 * day, "2W": 14 * day, "12h": 12 * time.Hour, "90m": 90 * time.Minute,
		"30": 0, "0d": 0, "-1h": 0, "soon": 0, "4000d": 0, "4000w": 0,
	})
}

func TestTheWaysOfWritingARepositoryHaveOneKey(t *testing.T) {
	for _, typed := range []string{
		"https://github.com/Ana/Shop.git", "git@github.com:ana/shop", "ssh://git@github.com:22/ana/shop/", "ana/shop",
	} {
		assert.Equal(t, "github.com/ana/shop", wire.RepoKey(typed), typed)
	}
	assert.NotEqual(t, wire.RepoKey("ana/shop"), wire.RepoKey("https://example.org/ana/shop"))
}

func TestTagsHaveOneForm(t *testing.T) {
	tags, err := wire.CleanTags([]string{"#Go", " go ", "Flaky Test", "c++", ""})
	require.NoError(t, err)
	assert.Equal(t, []string{"go", "flaky-test", "c++"}, tags)

	for _, refused := range [][]string{{"a@b"}, {"plan:1"}, {strings.Repeat("a", 33)}, strings.Split("abcdefg", "")} {
		_, err := wire.CleanTags(refused)
		assert.Error(t, err, refused)
	}
}

func TestLimitsAreChangesToTheDefaults(t *testing.T) {
	for _, c := range []struct {
		typed                              string
		private                            bool
		posts, holds, body, patch, request int // the last two in KB
	}{
		{"", false, 20, 10, 4000, 128, 512},
		{"", true, 200, 100, 4000, 128, 512},
		{" Posts = 5 ", true, 5, 100, 4000, 128, 512},
		{"off", false, 0, 0, 4000, 128, 512},
		{"body=500,off,holds=2", false, 0, 2, 500, 128, 512},
		{"patch_kb=1024", false, 20, 10, 4000, 1024, 4096},
		{"body=0,patch_kb=0", false, 20, 10, 64000, 2048, 8895},
	} {
		limits, err := wire.ParseLimits(c.typed, c.private)
		require.NoError(t, err, c.typed)
		assert.Equal(t, []int{c.posts, c.holds, c.body, c.patch, c.request}, []int{
			limits[wire.LimitPosts], limits[wire.LimitHolds],
			limits.MaxBody(), limits.MaxPatchBytes() >> 10, limits.MaxRequestBytes() >> 10,
		}, c.typed)
	}

	for _, typed := range []string{"posts", "posts=-1", "post=1", "=1", "body=64001", "patch_kb=2049"} {
		_, err := wire.ParseLimits(typed, false)
		assert.Error(t, err, typed)
	}
}

func TestARefusalDoesNotQuoteWhatMayBeASecret(t *testing.T) {
	for typed, want := range map[string]string{
		"ghp" + "_" + "Zq8Lw3Rt6Yb1Nc5Vx9Kd2Hf7Jm4Ps0GaUe3T": `"ghp_Zq8L…"`,
		"id " + wire.NewSecret(wire.SignInKey):               `"id [secret]"`,
		"internationalisation v2":                            `"internationalisation v2"`,
	} {
		assert.Equal(t, want, wire.Quote(typed))
	}
}

func FuzzParseToken(f *testing.F) {
	f.Add("Bearer " + wire.NewToken(wire.Actor{Member: 41, Agent: "lint"}))
	f.Add(wire.NewToken(wire.Actor{Member: 41}))
	f.Fuzz(func(t *testing.T, typed string) {
		credential, err := wire.ParseToken(typed)
		if err != nil || !credential.AgentToken {
			return
		}
		name, err := wire.CleanAgentName(credential.Agent)
		require.NoError(t, err)
		require.Equal(t, name, credential.Agent)
	})
}
