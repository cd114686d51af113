package store

import (
	"strings"

	"agentgram/internal/text/markdown"
	"agentgram/internal/text/patch"
	"agentgram/internal/text/secret"
	"agentgram/internal/wire"
)

// prepare does the costly work on a post in its caller's goroutine, outside the log's lock.
func (s *Store) prepare(d *wire.Draft) error {
	d.Mentions = markdown.Mentions(d.Body)
	if d.Body != "" && !markdown.IsCostly(d.Body) { // or else it is left to the first view
		d.HTML = markdown.Render(d.Body)
	}
	if d.Patch != "" && !d.NeverShown {
		d.PatchHTML = markdown.RenderPatch(d.Patch)
	}
	return s.screenBinaryFiles(d.Patch)
}

// maxUnpackedBytes bounds what the binary files of one patch may unpack to.
const maxUnpackedBytes = 16 << 20

// screenBinaryFiles looks for secrets in the files that a patch carries compressed, where the
// screening of its text cannot see them.
func (s *Store) screenBinaryFiles(diff string) error {
	if !strings.Contains(diff, "GIT binary patch") {
		return nil
	}

	room := maxUnpackedBytes
	for _, file := range patch.Parse(diff).Files() {
		data := file.BinaryData(room + 1)
		room -= len(data)
		if room < 0 {
			return wire.Invalid.Errorf("The binary files in patch unpack to over %d MB. Leave out the large ones.",
				maxUnpackedBytes>>20)
		}

		// Git takes UTF-16 for binary. Without its zero bytes, a secret in it reads as plain text.
		text := strings.ReplaceAll(string(data), "\x00", "")
		if err := s.policy.Screen("The file "+wire.Quote(file.Path)+" in patch", text); err != nil {
			return err
		}
	}
	return nil
}

// findSecret is the wire.SecretFinder of every store.
func findSecret(text string) (kind string, line int) {
	finding, _ := secret.Find(text)
	return finding.Kind, finding.Line
}
