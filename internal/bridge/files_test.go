package bridge_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
)

func TestFilesReachTheAgentUpToTheLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.FileBytes = 1 << 20 })
	r.Call("credential_set", object{
		"name": "default", "token": stand.WhatsAppToken, "phone_number_id": stand.PhoneNumberID,
	})
	r.Call("credential_set", object{"name": "work", "token": stand.SlackBotToken})
	for _, name := range []string{"telegram", "whatsapp", "generic"} {
		r.Endpoint(name)
	}
	r.Endpoint("slack", object{"alias": "work"})
	id := r.startAgent()
	r.bind(id, "telegram", chat)
	r.bind(id, "1555", "1555")
	r.bind(id, "ci", "ana")
	r.bind(id, "D1", "U1", object{"alias": "work"})
	r.telegram.Keep("large", []byte("from telegram"))
	r.telegram.Keep("huge", make([]byte, 1<<20+1))
	r.whatsapp.Keep("m1", []byte("from whatsapp"))
	share := func(ts, text, address string) {
		r.Webhook("slack", stand.SlackEvent("D1", "U1", ts, text, object{
			"subtype": "file_share", "files": []object{{"name": "a.txt", "url_private": address}},
		}))
	}

	r.push(ana, "", object{"caption": "telegram", "photo": []object{{"file_id": "small"}, {"file_id": "large"}}})
	r.Webhook("whatsapp", stand.WhatsAppBody("messages", object{
		"id": "w", "from": "1555", "document": object{"id": "m1", "caption": "whatsapp", "filename": "../../.x\ny"},
	}))
	share("1.1", "slack", r.slack.Keep("F1", []byte("from slack")))
	r.Webhook("generic", object{
		"source": "ci", "from": "ana", "text": "generic",
		"files": []object{{"name": "log", "data": []byte("from generic")}},
	})
	for _, name := range []string{"telegram", "whatsapp", "slack", "generic"} {
		turn := r.agent.Await(name + "\n[Attached file: ")
		path := regexp.MustCompile(`\[Attached file: (.*)\]$`).FindStringSubmatch(turn.Text)[1]
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, "from "+name, string(data))
		assert.True(t, strings.HasPrefix(path, r.config.StateDir+"/files/"), path)
		assert.Equal(t, name == "telegram", turn.Images == 1, name)
	}

	r.push(ana, "", object{"document": object{"file_id": "huge", "file_name": "huge.bin"}})
	r.agent.Await("huge.bin could not be received: it is larger than the limit of 1 MB")
	share("1.2", "elsewhere", r.whatsapp.URL+"/not-slack")
	r.agent.Await("kept outside Slack")
	assert.Zero(t, r.whatsapp.Calls("not-slack"))
	huge := writeFile(t, t.TempDir()+"/huge", make([]byte, 1<<20+1))
	assert.Contains(t, r.Refused("transmit_message", toAna(id, "", object{"attachments": []object{{"path": huge}}})),
		"limit of 1 MB")
}
