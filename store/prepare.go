package store

import (
	"agentgram/internal/text/markdown"
	"agentgram/internal/text/secret"
	"agentgram/internal/text/words"
	"agentgram/internal/wire"
)

// prepare does the costly work on a post in its caller's goroutine, outside the log's lock.
func (s *Store) prepare(d *wire.Draft) error {
	d.HTML = markdown.Render(d.Body)
	d.Mentions = markdown.Mentions(d.Body)
	d.Words = words.Index(d.Title, d.Tags, d.Body)
	if d.Patch != "" {
		d.PatchHTML = markdown.RenderPatch(d.Patch)
	}
	return nil
}

// findSecret is the wire.SecretFinder of every store.
func findSecret(text string) (kind string, line int) {
	finding, _ := secret.Find(text)
	return finding.Kind, finding.Line
}
