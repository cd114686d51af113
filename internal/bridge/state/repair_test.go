package state

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/clock"
)

const filledTurns = 60

// filled returns a file with one session, whose turns take several pages.
func filled(t testing.TB) []byte {
	dir := Dir(t.TempDir())
	s, err := dir.Open(clock.Clock{})
	require.NoError(t, err)
	require.NoError(t, s.Update(func(tx *Tx) error {
		Sessions.Put(tx, KeyOf("s"), Session{ID: "s", Agent: Agent{Label: "its label"}})
		tx.Bind(Binding{Address: provider.Address{Contact: "ana"}, SessionID: "s"})
		letter := Letter{Number: Outbox.Next(tx)}
		Outbox.Put(tx, letter.Key(), letter)

		for i := range filledTurns {
			_, _ = tx.Enqueue("s", Turn{Text: "turn " + strconv.Itoa(i) + string(bytes.Repeat([]byte("."), 100))})
		}
		return nil
	}))
	require.NoError(t, s.Close())

	content, err := os.ReadFile(dir.File())
	require.NoError(t, err)
	return content
}

// repaired repairs a damaged file, checks that the file is kept, and opens the new one.
func repaired(t *testing.T, content []byte) (*Store, Repaired) {
	dir := Dir(t.TempDir())
	require.NoError(t, os.WriteFile(dir.File(), content, 0o600))
	_, err := dir.Open(clock.Clock{})
	require.ErrorContains(t, err, "agentgram bridge repair")

	report, err := dir.Repair(clock.Clock{})
	require.NoError(t, err)
	kept, err := os.ReadFile(report.Copy)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(content, kept))

	again, err := dir.Repair(clock.Clock{})
	require.NoError(t, err)
	assert.Empty(t, again.Copy, "a sound file is left alone")

	s, err := dir.Open(clock.Clock{})
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s, report
}

func flipped(content []byte, text string) []byte {
	changed := []byte(text)
	changed[0] ^= 1
	return bytes.ReplaceAll(content, []byte(text), changed)
}

func TestARepairKeepsAllThatIsSound(t *testing.T) {
	content := filled(t)
	for name, test := range map[string]struct {
		damaged         []byte
		turns, bindings int
		newToken        bool
	}{
		"a turn":           {flipped(content, "turn 7."), filledTurns - 1, 1, false},
		"a queue's length": {flipped(content, `"length"`), filledTurns, 1, false},
		"a table's name":   {flipped(content, "turns"), filledTurns, 1, false},
		"the session":      {flipped(content, "its label"), filledTurns, 0, false},
		"the token":        {flipped(content, "token"), filledTurns, 1, true},
		"everything":       {[]byte("not a database"), 0, 0, true},
	} {
		s, report := repaired(t, test.damaged)
		assert.Equal(t, test.newToken, report.NewToken, name)
		require.NoError(t, s.Update(func(tx *Tx) error {
			assert.Len(t, Turns.All(tx, ""), test.turns, name)
			assert.Equal(t, test.turns, tx.Queued("s"), name)
			assert.Len(t, tx.BindingsOf("s"), test.bindings, name)
			assert.Equal(t, test.turns > 0, Sessions.Has(tx, KeyOf("s")), name)
			assert.Equal(t, uint64(len(Outbox.All(tx, ""))+1), Outbox.Next(tx), name)
			return nil
		}))
	}
}

func TestARepairReadsPastABadPage(t *testing.T) {
	content := filled(t)
	size := os.Getpagesize()
	start := bytes.Index(content, []byte("turn 0.")) / size * size
	onPage := bytes.Count(content[start:start+size], []byte(`"turn `))
	copy(content[start:], bytes.Repeat([]byte{0xff}, size))

	s, report := repaired(t, content)
	assert.Positive(t, report.Gaps)
	assert.Len(t, Turns.List(s, ""), filledTurns-onPage)
}

// A bit in a page's header or in its list of elements sends a reader astray.
func TestAnyChangedBitOpensOrCanBeRepaired(t *testing.T) {
	content := filled(t)
	size := os.Getpagesize()
	used := len(bytes.TrimRight(content, "\x00")) / size
	random := rand.New(rand.NewPCG(1, 1))

	for range 40 {
		damaged := bytes.Clone(content)
		at := random.IntN(used+1)*size + random.IntN(64)
		damaged[at] ^= 1 << random.IntN(8)

		dir := Dir(t.TempDir())
		require.NoError(t, os.WriteFile(dir.File(), damaged, 0o600))
		s, err := dir.Open(clock.Clock{})
		if errors.Is(err, ErrDamaged) {
			_, err = dir.Repair(clock.Clock{})
			require.NoError(t, err, "byte %d", at)
			s, err = dir.Open(clock.Clock{})
		}
		require.NoError(t, err, "byte %d", at)
		require.NoError(t, s.Close())
	}
}

func FuzzPageReader(f *testing.F) {
	f.Add(filled(f))
	f.Fuzz(func(_ *testing.T, file []byte) {
		_ = checkLayout(file)
		reader := newPageReader(file)
		for _, table := range reader.tables() {
			restoreName(table.key, reader.records(table))
		}
	})
}
