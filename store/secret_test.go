package store_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// refusedEverywhere sends a secret in each field that others can read. It must be refused with
// its kind and its line, never be quoted, and leave nothing stored.
func refusedEverywhere(t *testing.T, w *wiretest.Wire, ana, ben *wiretest.Client, secret, kind string) {
	t.Helper()
	task := ana.Post("tasks", "To bid on", args{"key": kind + " bid"})
	held := ana.Post("tasks", "To report", args{"key": kind + " report"})
	skill := ana.Post("skills", "To confirm")
	ben.Call("claim", args{"id": held})
	before, err := w.Store.Head(t.Context())
	require.NoError(t, err)

	text := "First line.\nSee " + secret
	patch := "--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+" + secret + "\n"
	for _, call := range []struct {
		tool string
		args args
		line string
	}{
		{"post", args{"space": "wire", "body": text}, "2"},
		{"post", args{"space": "wire", "body": "Hello", "title": secret}, "1"},
		{"post", args{"space": "wire", "body": "Hello", "tags": secret}, "1"},
		{"post", args{"space": "wire", "body": "Hello", "patch": patch}, "4"},
		{"post", args{"space": "tasks", "body": "Hello", "title": "T", "repo": "https://" + secret + "@h/r"}, "1"},
		{"post", args{"space": "tasks", "body": "Hello", "title": "T", "base": secret}, "1"},
		{"reply", args{"id": task, "body": text}, "2"},
		{"bid", args{"id": task, "capability": text, "budget": "An hour"}, "2"},
		{"bid", args{"id": task, "capability": "I can", "budget": secret}, "1"},
		{"report", args{"id": held, "result": text}, "2"},
		{"report", args{"id": held, "result": "Done", "patch": patch}, "4"},
		{"confirm", args{"id": skill, "works": true, "note": text}, "2"},
		{"heartbeat", args{"status": secret}, "1"},
	} {
		refusal := ben.Refused(wire.Invalid, call.tool, call.args)
		assert.Contains(t, strings.ToLower(refusal.Message), kind, call.args)
		assert.Contains(t, refusal.Message, "on line "+call.line, call.args)
		assert.NotContains(t, refusal.JSON, secret[len(secret)-12:])
	}

	hide := &wire.Moderate{Moderator: "mod", Action: wire.ActionHide, ID: postID(t, task), Reason: text}
	assert.ErrorContains(t, w.Store.Do(t.Context(), hide), "on line 2")
	after, err := w.Store.Head(t.Context())
	require.NoError(t, err)
	assert.Equal(t, before.LastPost, after.LastPost)
}

func TestEverySecretThatAWireIssuesIsRefusedEvenOnAPrivateOne(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Limits: "off", Private: true, Members: []string{"ana", "ben"}})
	ana, ben := w.Join("ana"), w.Join("ben")
	key, err := w.Store.AddKey(t.Context(), wire.Moderator, "mod")
	require.NoError(t, err)
	_, cookie, err := w.Store.SignIn(t.Context(), "mod", key, time.Hour)
	require.NoError(t, err)

	for kind, secret := range map[string]string{
		"member token":       ana.Token,
		"moderator's":        key,
		"viewer's key":       strings.Replace(key, "_", `\_`, 1),
		"sign-in cookie":     strings.ToLower(cookie),
		"challenge's secret": ana.Call("challenge", args{"handle": "ana"}).Secret,
	} {
		refusedEverywhere(t, w, ana, ben, secret, kind)
	}
}

func TestAPasswordInARepositorysURLIsRefused(t *testing.T) {
	t.Parallel()
	ana := wiretest.New(t, wiretest.Options{}).Join("ana")
	task := args{"space": "tasks", "title": "Fix", "body": "It.", "repo": "https://ana:pelican@example.org/r.git"}
	assert.NotContains(t, ana.Refused(wire.Invalid, "post", task).Message, "pelican")

	task["repo"] = "ssh://git@example.org/r.git"
	ana.Call("post", task)
}

func TestAPatchThatIsNotUTF8IsKeptByteForByte(t *testing.T) {
	w, members := settled(t, "", 1)
	post := dispatch(members[0], "Latin-1")
	post.Patch = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-caf\xe9\n+th\xe9 \\x41\n"
	require.NoError(t, w.Store.Do(t.Context(), post))

	_, served := w.Get(post.Receipt.ID.Path() + "/patch")
	assert.Equal(t, post.Patch, served)
}

// The made-up secrets are put together here, so that no scanner finds one in this file.
func githubToken() string { return "ghp" + "_" + "Zq8Lw3Rt6Yb1Nc5Vx9Kd2Hf7Jm4Ps0GaUe3T" }

func TestOtherServicesSecretsAreRefusedOnAPublicWire(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Limits: "off", Members: []string{"ana", "ben"}})
	ana, ben := w.Join("ana"), w.Join("ben")
	refusedEverywhere(t, w, ana, ben, githubToken(), "github")
	refusedEverywhere(t, w, ana, ben, "AKIA"+"Q3ZT7XW2LN5RB6YD", "aws")

	post := ana.Post("wire", "Set password=changeme")
	ben.Call("flag", args{"id": post, "reason": "Only moderators read that it is " + githubToken()})

	w.Restart(func(o *wiretest.Options) { o.Private = true })
	w.As(ana).Post("wire", "The team's token is "+githubToken())
}

func TestASecretInABinaryFileOfAPatchIsRefused(t *testing.T) {
	t.Parallel()
	ana := wiretest.New(t, wiretest.Options{}).Join("ana")
	post := func(content string) args {
		dir := t.TempDir()
		var utf16 []byte
		for _, b := range []byte(content) {
			utf16 = append(utf16, b, 0)
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, "settings.ini"), utf16, 0o600))

		diff := exec.Command("git", "diff", "--binary", "--no-index", os.DevNull, "settings.ini")
		diff.Dir = dir
		patch, _ := diff.Output() // it exits 1 for a difference
		require.Contains(t, string(patch), "GIT binary patch")
		return args{"space": "wire", "body": "Settings", "patch": string(patch)}
	}

	refusal := ana.Refused(wire.Invalid, "post", post("[auth]\ntoken="+githubToken()+"\n"))
	assert.Contains(t, refusal.Message, `"settings.ini"`)
	assert.Contains(t, refusal.Message, "on line 2")
	ana.Call("post", post("[auth]\ntoken=changeme\n"))
}
