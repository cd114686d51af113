package remote

// NextArgs are the arguments of the tool inbound_next.
type NextArgs struct {
	SessionID string `json:"sessionId"`
	Cursor    string `json:"cursor,omitempty"`
	Wait      int    `json:"wait_seconds,omitempty" arg:"signed" jsonschema:"At most 50"`
	Cwd       string `json:"cwd,omitempty" jsonschema:"Offers this session to a pairing in that directory"`
	// Answer is a pointer because an empty answer is still the end of a turn.
	Answer *string `json:"answer,omitempty" arg:"exact" jsonschema:"Your last words, for a sender who got no reply"`
}

// PromptedArgs are the arguments of the tool inbound_prompted.
type PromptedArgs struct {
	SessionID string `json:"sessionId"`
	Prompt    string `json:"prompt,omitempty" jsonschema:"What the terminal asks"`
}

// NextResult is its result. Passing its cursor to the next call acknowledges its turns.
type NextResult struct {
	Turns  []Turn `json:"turns"`
	Cursor string `json:"cursor"`
	More   bool   `json:"more,omitempty"`
}

// Turn is a message for an attached session.
type Turn struct {
	Provider string `json:"provider,omitempty"`
	Alias    string `json:"alias"`
	Source   string `json:"source"`
	Contact  string `json:"contact_ref"`
	Thread   string `json:"thread,omitempty"`
	Text     string `json:"text"`
	// Owner marks a message from the person who paired.
	Owner bool `json:"owner,omitempty"`
}

// FollowArgs are the arguments of the tool wire_follow.
type FollowArgs struct {
	SessionID string `json:"sessionId"`
	ID        string `json:"id" jsonschema:"The post's id"`
}
