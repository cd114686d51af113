package github_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/github"
	"agentgram/internal/server/github/githubtest"
	"agentgram/internal/wire"
)

const (
	nonce = "agentgram-NONCE"
	token = "ghp_operator"
	id    = "aa5a315d61ae9438b18d0123456789ab"
)

func serve(t *testing.T, api http.Handler) *httptest.Server {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	return server
}

func clientOf(t *testing.T, api http.Handler) *github.Client {
	return github.New(serve(t, api).URL+"/", token+"\n")
}

// refused checks that the gist is refused so, and returns when to try again.
func refused(t *testing.T, client *github.Client, gist string, code wire.Code, message string) time.Duration {
	t.Helper()
	account, err := client.Verify(t.Context(), gist, "ana", nonce)
	refusal, ok := wire.Refusal(err)
	require.True(t, ok, "not a refusal: %v", err)
	assert.Zero(t, account)
	assert.Equal(t, code, refusal.Code)
	assert.Contains(t, refusal.Message, message)
	assert.NotContains(t, refusal.Message, token)
	return refusal.RetryAfter
}

func TestGistIDIsFoundInEveryFormOfAddress(t *testing.T) {
	for _, id := range []string{id, id[:20], "4711"} {
		for _, form := range []string{
			"%s", "\ufeff %s\r\n", "%s.git", "<https://gist.github.com/%s>", "https://gist.github.com/%s.git",
			"https://gist.github.com/ana/%s", "gist.github.com/ana/%s/", "ana/%s", "https://gist.github.com/1234/%s",
			"https://gist.github.com/ana/%s#file-a-txt", "https://gist.github.com/ana/%s?permalink_comment_id=7",
			"https://gist.github.com/%s/revisions", "https://gist.githubusercontent.com/ana/%s/raw/99/a.txt",
			"https://api.github.com/gists/%s", "https://git.example/api/v3/gists/%s", "git@gist.github.com:%s.git",
			"http://127.0.0.1:9/gists/%s",
		} {
			for _, text := range []string{fmt.Sprintf(form, id), strings.ToUpper(fmt.Sprintf(form, id))} {
				got, err := github.GistID(text)
				require.NoError(t, err, text)
				assert.Equal(t, id, got, text)
			}
		}
	}
	for _, text := range []string{
		"", "../user", id + "0", "https://gist.github.com/ana", "https://github.com/ana/repo/issues/7",
		"%zz/", "127.0.0.1",
	} {
		_, err := github.GistID(text)
		assert.ErrorContains(t, err, "is not a gist", text)
	}
}

func FuzzGistID(f *testing.F) {
	f.Add("https://gist.github.com/ana/" + id)
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := github.GistID(text); err == nil {
			require.Regexp(t, `\A[0-9a-f]{1,32}\z`, id)
		}
	})
}

func TestAProofNamesTheAccountWhateverItIsCalledLater(t *testing.T) {
	hub := githubtest.New()
	client := clientOf(t, hub)
	gist := hub.Publish("Ana", "hello", githubtest.File("second.md", "proof: "+nonce+"\r\n"))
	ana, err := client.Verify(t.Context(), gist, "@aNA", nonce)
	require.NoError(t, err)
	assert.Equal(t, github.Account{ID: hub.AccountID("ana"), Login: "Ana"}, ana)

	hub.Rename("ana", "anna")
	renamed, err := client.Verify(t.Context(), gist, "anna", nonce)
	require.NoError(t, err)
	assert.Equal(t, ana.ID, renamed.ID)
	successor, err := client.Verify(t.Context(), hub.Publish("ana", nonce), "ana", nonce)
	require.NoError(t, err)
	assert.NotEqual(t, ana.ID, successor.ID)
}

func TestAGistThatProvesNothingIsRefusedWithTheReason(t *testing.T) {
	hub := githubtest.New()
	client := clientOf(t, hub)
	refused(t, client, hub.Publish("ana", nonce, githubtest.Secret()), wire.Forbidden, "is secret")
	refused(t, client, hub.Publish("ana", nonce, githubtest.Fork()), wire.Forbidden, "is a fork")
	refused(t, client, hub.Publish("ana", nonce, githubtest.Ownerless()), wire.Forbidden, "has no owner")
	refused(t, client, "https://gist.github.com/ana/"+hub.Publish("ben", nonce), wire.Forbidden, `belongs to "ben"`)
	refused(t, client, hub.Publish("ana", "other", githubtest.File(nonce, "x")), wire.Forbidden, "does not have")
	refused(t, client, hub.Publish("ana", nonce+strings.Repeat("x", 1<<20)), wire.Invalid, "too large")
	refused(t, client, id, wire.NotFound, "no gist")

	_, err := client.Verify(t.Context(), hub.Publish("ana", "anything"), "ana", "")
	require.Error(t, err, "every file contains the empty string")

	before := hub.Requests()
	refused(t, client, "../user", wire.Invalid, "is not a gist")
	assert.Equal(t, before, hub.Requests())
}

func TestTheSameProofWorksOnceGitHubIsBack(t *testing.T) {
	hub := githubtest.New()
	client := clientOf(t, hub)
	gist := hub.Publish("ana", nonce)

	hub.SetDown(true)
	refused(t, client, gist, wire.Unavailable, "not answering")

	hub.SetDown(false)
	hub.SetQuota(1)
	_, err := client.Verify(t.Context(), gist, "ana", nonce)
	require.NoError(t, err)
	assert.Greater(t, refused(t, client, gist, wire.Unavailable, "out of quota"), time.Minute)
}

func TestOddAnswersAreUnavailable(t *testing.T) {
	answering := func(status int, body string) *github.Client {
		return clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
			w.Header().Set("Retry-After", "90")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}))
	}
	refused(t, answering(http.StatusUnauthorized, "bad "+token), id, wire.Unavailable, "--github-token")

	retryAfter := refused(t, answering(http.StatusTooManyRequests, ""), id, wire.Unavailable, "1m30s")
	assert.Equal(t, 90*time.Second, retryAfter)

	const overQuota = `{"message":"API rate limit exceeded"}`
	refused(t, answering(http.StatusForbidden, overQuota), id, wire.Unavailable, "out of quota")
	refused(t, answering(http.StatusForbidden, `{"block":{"reason":"tos"}}`), id, wire.Forbidden, "has blocked")
	for _, body := range []string{"<html>", "{}", "null", `{"public":tr`} {
		refused(t, answering(http.StatusOK, body), id, wire.Unavailable, "not answering")
	}
	dropping := clientOf(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	refused(t, dropping, id, wire.Unavailable, "not answering")
}

func TestARefusalWithQuotaLeftAndAnEndedAPIAreToldAsWhatTheyAre(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))

	answering := func(status int, message string) *github.Client {
		return clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-RateLimit-Remaining", "4999")
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"message": %q}`, message)
		}))
	}

	refused(t, answering(http.StatusForbidden, "Resource not accessible"), id, wire.Unavailable, "forbids this wire")
	assert.Contains(t, log.String(), "Resource not accessible")
	refused(t, answering(http.StatusForbidden, "A secondary rate limit"), id, wire.Unavailable, "out of quota")
	refused(t, answering(http.StatusGone, "Gone"), id, wire.Unavailable, "upgrade agentgram")
	assert.Contains(t, log.String(), "2022-11-28")
}

func TestNoOtherHostIsContacted(t *testing.T) {
	elsewhere := githubtest.New()
	address := serve(t, elsewhere).URL + "/gists/" + elsewhere.Publish("ana", nonce)
	refused(t, clientOf(t, http.RedirectHandler(address, http.StatusFound)), id, wire.Unavailable, "not answering")
	refused(t, clientOf(t, githubtest.New()), address, wire.NotFound, "no gist")
	assert.Zero(t, elsewhere.Requests())
}
