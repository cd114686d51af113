package provider_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/provider"
)

func TestWhatsAppThrottlingIsWaitedOut(t *testing.T) {
	app := apps(t)["whatsapp"]
	steps, err := app.Prepare(app.to, provider.Outgoing{Text: "hello"})
	require.NoError(t, err)

	for _, code := range []int{4, 80007, 130429, 131056} {
		app.chat.Fail("messages", stand.WhatsAppError(http.StatusBadRequest, code, "too many calls"))
		_, err := steps[0](t.Context())
		require.Positive(t, provider.RetryAfter(err), code)
	}
}

func TestALargePictureReachesWhatsAppAsADocument(t *testing.T) {
	picture := provider.Attachment{Type: provider.Photo, Name: "a.png", MIME: "image/png", Data: make([]byte, 5<<20+1)}
	sent := apps(t)["whatsapp"].send(t, provider.Outgoing{Attachments: []provider.Attachment{picture}})

	require.Equal(t, "document", sent[0].Kind)
	require.Equal(t, "a.png", sent[0].Name)
}

func TestAnAlbumWhoseMarkupIsRefusedGoesUnstyled(t *testing.T) {
	app := apps(t)["telegram"]
	const refusal = "Bad Request: Can't parse InputMedia: Can't parse entities: Can't find end of Bold entity"
	app.chat.Fail("sendMediaGroup", stand.TelegramError(http.StatusBadRequest, refusal, nil))

	file := provider.Attachment{Type: provider.Document, Name: "a.txt", Data: []byte("a")}
	sent := app.send(t, provider.Outgoing{Text: "**two** files", Attachments: []provider.Attachment{file, file}})

	require.Len(t, sent, 2)
	require.Equal(t, "two files", sent[0].Text)
	require.Empty(t, sent[0].Styles)
}
