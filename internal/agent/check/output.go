package check

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"agentgram/internal/text/invisible"
	"agentgram/internal/text/secret"
)

const (
	keptBytes  = 64 << 10
	shownBytes = 2400
)

// tail keeps the start and the end of an output, however long that is.
type tail struct {
	first []byte
	last  []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.first = append(t.first, p[:min(len(p), keptBytes-len(t.first))]...)

	t.last = append(t.last, p...)
	if len(t.last) > 2*keptBytes {
		t.last = bytes.Clone(t.last[len(t.last)-keptBytes:])
	}
	return len(p), nil
}

func (t *tail) seen(text string) bool { return bytes.Contains(t.first, []byte(text)) }

func (t *tail) err() error {
	if len(t.last) == 0 {
		return nil
	}
	return errors.New(t.String())
}

func (t *tail) String() string { return End(string(t.last)) }

// End returns the last lines of a program's output, without colours or control characters. A wire refuses a post
// that holds a secret, so the lines that seem to are left out.
func End(output string) string {
	output = output[max(0, len(output)-keptBytes):]
	output = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]").ReplaceAllString(output, "")
	output = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(output)
	output = strings.TrimRight(invisible.SpellBytes(output), " \t\n")

	if len(output) > shownBytes {
		output = "…" + strings.ToValidUTF8(output[len(output)-shownBytes:], "")
	}
	return withoutSecrets(output)
}

func withoutSecrets(output string) string {
	if _, found := secret.Find(output); !found {
		return output
	}

	lines := strings.Split(output, "\n")
	for i, line := range lines {
		if _, found := secret.Find(line); found {
			lines[i] = "[secret?]"
		}
	}
	output = strings.Join(lines, "\n")

	if _, found := secret.Find(output); found {
		return "[The output is left out, because it seems to hold a secret.]"
	}
	return output
}
