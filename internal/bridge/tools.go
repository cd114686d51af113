package bridge

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/bridge/remote"
	"agentgram/internal/protocol"
	"agentgram/internal/version"
)

func (b *Bridge) toolbox(name, instructions string) toolbox {
	return toolbox{Bridge: b, server: sdk.NewServer(&sdk.Implementation{Name: name, Version: version.String()}, &sdk.ServerOptions{
		Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})}
}

// ownerTools are for whoever holds the bridge's token.
func (b *Bridge) ownerTools() *sdk.Server {
	t := b.toolbox(remote.ServerName, "Reach people in chat apps. After transmit_message, the person's reply comes back to the session that sent it. "+
		"Never ask for a token or secret in conversation: the owner stores those from a shell, with `agentgram bridge call`.")

	add(t, "transmit_message", reachesOut, b.transmit,
		"Send Markdown text or files to a contact, and bind the contact to a session so that their reply returns to it.")
	add(t, "message_owner", adds, b.messageOwner,
		"Send Markdown text to the person who paired with this bridge, and to nobody else. Their reply returns to this session.")
	add(t, "inbound_next", adds, b.nextTurns,
		"Fetch the messages that wait for a session which the bridge did not start. Passing the last cursor acknowledges what came before it.")
	add(t, "wire_follow", adds, b.follow, "Have replies, bids and results for a post on the wire wake a session.")
	add(t, "outbox_list", reads, b.listOutbox, "List the answers that wait to be sent, and those that could not be delivered.")

	add(t, "agent_start", changes, b.startAgent, "Start an agent session. It keeps its id and its history across restarts.")
	add(t, "agent_prompt", changes, b.promptAgent, "Queue a turn for a session, and optionally wait for its answer.")
	add(t, "agent_list", reads, b.listAgents, "List the sessions, with their queues and last errors.")
	add(t, "agent_stop", changes, b.stopAgent, "End a session's process and set its waiting turns aside. A later message starts it again.")
	add(t, "agent_retry", changes, b.retryAgent, "Queue again the turns of a session that were set aside.")

	add(t, "binding_list", reads, b.listBindings, "List which session gets each contact's messages.")
	add(t, "binding_set", changes, b.setBinding, "Have a session get a contact's messages, without sending anything.")
	add(t, "binding_delete", changes, b.deleteBinding, "Stop routing a contact's messages.")

	add(t, "inbound_watcher_start", changes, b.startWatcher,
		"Fetch messages with no public URL, and route them or start sessions for them. Calling it again for the same account changes that watcher, and keeps what it leaves out.")
	add(t, "inbound_watcher_stop", changes, b.stopWatcher, "Stop a watcher. It keeps its cursor.")
	add(t, "inbound_watcher_list", reads, b.listWatchers, "List the watchers, with their last errors.")
	add(t, "inbound_endpoint_create", changes, b.createEndpoint, "Create or change the webhook at /inbound/{slug}. A change keeps what it leaves out.")
	add(t, "inbound_endpoint_list", reads, b.listEndpoints, "List the webhooks, without their secrets.")
	add(t, "inbound_endpoint_delete", changes, b.deleteEndpoint, "Remove a webhook.")

	add(t, "telegram_bot_token_set", changes, b.setBotToken, "Store a Telegram bot's token.")
	add(t, "telegram_bot_token_status", reads, b.botTokenStatus, "Tell whether a Telegram bot's token is stored.")
	add(t, "telegram_bot_set_webhook", changes, b.setBotWebhook, "Have Telegram push a bot's messages to a public URL.")
	add(t, "telegram_bot_pair", changes, b.pair, "Make a one-time code. Whoever sends it to the bot is bound to a session, and nobody else is let in.")
	add(t, "credential_set", changes, b.setCredential, "Store a token for a Slack or WhatsApp alias, or for an MCP server's credentialRef.")
	add(t, "mcp_import", changes, b.importServer, "Register an agentpush MCP server under an alias.")
	add(t, "agentproto_import", changes, b.importAgentproto, "Take over the endpoints, tokens, imports, cursors and bindings in agentproto's folder.")
	return t.server
}

// Catalog lists the owner's tools without a running bridge.
func Catalog(ctx context.Context) (protocol.Catalog, error) {
	near, far := sdk.NewInMemoryTransports()
	if _, err := new(Bridge).ownerTools().Connect(ctx, far, nil); err != nil {
		return protocol.Catalog{}, err
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: remote.ServerName}, nil).Connect(ctx, near, nil)
	if err != nil {
		return protocol.Catalog{}, err
	}
	defer session.Close()
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		return protocol.Catalog{}, err
	}
	return protocol.Catalog{Instructions: session.InitializeResult().Instructions, Tools: list.Tools}, nil
}

// sessionTools are for the sessions that the bridge starts.
func (b *Bridge) sessionTools() *sdk.Server {
	t := b.toolbox(remote.ServerName, "Your messages may come from a person in a chat app. Use transmit_message to send them files, or to write when "+
		"they have not just written to you.")
	t.meta = upFront()
	add(t, "transmit_message", adds, b.transmitAsSession,
		"Send Markdown text, or files under your working directory, to one of your contacts. With no contact_ref it goes to whoever wrote to you, or else to your owner.")
	add(t, "message_owner", adds, b.messageOwnerAsSession, "Send Markdown text to your owner's chat.")
	return t.server
}
