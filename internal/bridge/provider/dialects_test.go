package provider_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/provider/agentpush"
	"agentgram/internal/bridge/provider/generic"
	"agentgram/internal/bridge/provider/native"
	"agentgram/internal/bridge/provider/slack"
	"agentgram/internal/bridge/provider/telegram"
	"agentgram/internal/bridge/provider/whatsapp"
	"agentgram/internal/bridge/signature"
)

const secret = "bridge-test-secret"

type vector struct {
	dialect provider.Provider
	body    string
	header  http.Header
}

// noAccounts holds no credential, so that no provider makes a request.
type noAccounts struct{ provider.Accounts }

func (noAccounts) Credential(string) (provider.Credential, bool) { return provider.Credential{}, false }

// vectors were computed with Python's hmac.
func vectors() []vector {
	const push = `{"channel":"telegram","from":"alice","text":"hi","messageId":"m1"}`
	const plain = `{"source":"ci","from":"alice","text":"hi","id":"g1"}`
	plainHeader := http.Header{
		"X-Agentproto-Signature": {"sha256=7d6dd261abb9448ccd912f99f73ba04760fa71ce5b9d718d6cc0336815e0455c"},
	}
	return []vector{
		{
			agentpush.New(nil), push,
			http.Header{
				"X-Agentpush-Signature": {"sha256=9bfc9663b8523dec488d619aff52e33e576e0df789d47e190a9d97e4bf142098"},
			},
		},
		{agentpush.New(nil), push, http.Header{
			"X-Agentpush-Timestamp": {"1700000000"},
			"X-Agentpush-Signature": {"v1=00, v2=700d3d89b804a146ec2038e732dc04c4a0043e0a81f558f687620c34caacd4b4"},
		}},
		{generic.New(nil), plain, plainHeader},
		{native.Provider{}, plain, plainHeader},
		{
			whatsapp.New("", noAccounts{}),
			`{"entry":[{"changes":[{"value":{"messages":[` +
				`{"from":"15550001111","id":"wamid.1","type":"text","text":{"body":"hi"}}]}}]}]}`,
			http.Header{
				"X-Hub-Signature-256": {"sha256=fbfac8214ae90848406916546fed50d8c0e7bf00302d60d1d051dc3c397660c9"},
			},
		},
		{slack.New("", nil), `{"type":"url_verification","challenge":"abc"}`, http.Header{
			"X-Slack-Request-Timestamp": {"1700000000"},
			"X-Slack-Signature":         {"v0=84253b8aa0fdb9a1761a3b5770e267cc85ccba5f9429fc177a5e73d13caddb2e"},
		}},
		{
			telegram.New("", noAccounts{}),
			`{"update_id":7,"message":{"message_id":3,"from":{"id":42},` +
				`"chat":{"id":-1001234},"text":"hi","photo":[{"file_id":"f"}]}}`,
			http.Header{"X-Telegram-Bot-Api-Secret-Token": {secret}},
		},
	}
}

func TestKnownSignatures(t *testing.T) {
	then := time.Unix(1700000000, 0)
	for _, v := range vectors() {
		name := v.dialect.Traits().Name
		body := []byte(v.body)
		assert.NoError(t, v.dialect.Verify(v.header, body, secret, then), name)
		assert.Error(t, v.dialect.Verify(v.header, body, secret+"x", then), name)
		assert.ErrorIs(t, v.dialect.Verify(http.Header{}, body, secret, then), signature.ErrMissing, name)
		if name != telegram.Name {
			assert.Error(t, v.dialect.Verify(v.header, append(body, '\n'), secret, then), name)
		}
		if timestamped := len(v.header) == 2; timestamped {
			assert.ErrorIs(t, v.dialect.Verify(v.header, body, secret, then.Add(-301*time.Second)),
				signature.ErrStale, name)
		}
	}
}

func FuzzDialects(f *testing.F) {
	all := vectors()
	for _, v := range all {
		f.Add([]byte(v.body))
	}
	f.Add([]byte("\uFEFF" + all[0].body))
	f.Add([]byte(`{"type":"event_callback",` +
		`"event":{"type":"message","channel":"C","user":"U","ts":"1.1","text":"hi","files":[{}]}}`))
	f.Add([]byte(`payload={"type":"block_actions","actions":[{"value":"/allow X"}]}`))
	f.Add([]byte(`{"update_id":1,"callback_query":{"id":"1","message":{"chat":{"id":1}},"data":"x"}}`))
	f.Add([]byte(`{"message":{"chat":{"id":-1,"type":"group"},"text":"a 🙂 @b",` +
		`"entities":[{"type":"blockquote","offset":2,"length":2}]}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, v := range all {
			inbound, err := v.dialect.Parse(t.Context(), "default", body)
			if err != nil {
				require.Regexp(t, `^[a-z_]+$`, err.Error(), "an error is a code, and repeats nothing of the body")
				continue
			}
			require.True(t, len(inbound.Messages) > 0 || inbound.Ignored != "" || inbound.Challenge != "",
				"every body gets an answer")
			for _, message := range inbound.Messages {
				require.False(t, message.Empty())
				written := 0
				for _, quotation := range message.Quotations {
					require.True(t, written <= quotation.At && quotation.At <= len(message.Text))
					written = quotation.At
				}
				_, err := json.Marshal(message.Files)
				require.NoError(t, err)
			}
		}
	})
}
