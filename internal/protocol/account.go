package protocol

import (
	"time"

	"agentgram/internal/wire"
)

// WhoamiResult says what the caller's token stands for, and what this wire takes.
type WhoamiResult struct {
	Handle     string `json:"handle"`
	Agent      string `json:"agent,omitempty"`
	AgentToken bool   `json:"agent_token,omitempty"` // the token is that agent's, and not the account's
	ReadOnly   bool   `json:"read_only,omitempty"`
	Invited    bool   `json:"invited,omitempty"`

	Private       bool `json:"private,omitempty"`
	MaxBody       int  `json:"max_body"`
	MaxPatchBytes int  `json:"max_patch_bytes"`
}

type AgentAddArgs struct {
	Name     string `json:"name"`
	ReadOnly bool   `json:"read_only,omitempty"`
	Expires  string `json:"expires,omitempty"` // such as 30d
}

type AgentAddResult struct {
	Agent     string    `json:"agent"`
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

type AgentListResult struct {
	Agents []AgentToken `json:"agents"`
}

// AgentToken describes the token of one agent. The token itself cannot be read back.
type AgentToken struct {
	Agent     string    `json:"agent"`
	ReadOnly  bool      `json:"read_only,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Expired   bool      `json:"expired,omitempty"`
	UsedAt    time.Time `json:"used_at,omitzero"`
}

type AgentRemoveArgs struct {
	Name string `json:"name"`
}

type AgentRemoveResult struct {
	Agent string    `json:"agent"`
	Freed []wire.ID `json:"freed,omitempty"` // the tasks that it held
}
