package state

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/clock"
)

const notes Table[string] = "notes"

func open(t *testing.T) (*Store, string) {
	path := filepath.Join(t.TempDir(), "bridge.db")
	s, err := Open(path, clock.Clock{})
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s, path
}

func TestWaitingChangesShareACommitAndARefusedOneLeavesNoTrace(t *testing.T) {
	s, _ := open(t)
	require.NoError(t, notes.Save(s, "kept", "before"))
	const changes = 20
	refused := errors.New("refused")
	var commits sync.Map
	var all sync.WaitGroup
	change := func(i int) {
		effect := false
		err := s.Update(func(tx *Tx) error {
			commits.Store(tx.raw.ID(), true)
			tx.After(func() { effect = true })
			notes.Put(tx, KeyOf("n").Then(uint64(i)), strconv.Itoa(i))
			if i%2 == 0 {
				return nil
			}
			notes.Put(tx, "kept", "after")
			notes.Delete(tx, "kept")
			return refused
		})
		assert.Equal(t, []bool{i%2 == 0, i%2 == 1}, []bool{effect, errors.Is(err, refused)})
	}
	require.NoError(t, s.Update(func(*Tx) error {
		for i := range changes {
			all.Go(func() { change(i) })
		}
		queued := func() bool { return len(s.writes) == changes }
		require.Eventually(t, queued, time.Minute, time.Millisecond, "the changes did not queue")
		return nil
	}))
	all.Wait()

	assert.Equal(t, []string{"before", "0", "2", "4", "6", "8", "10", "12", "14", "16", "18"}, notes.List(s, ""))
	count := 0
	for range commits.Range {
		count++
	}
	assert.Equal(t, 1, count)
}

func TestADamagedOrNewerFileIsRefusedByNameAndLeftAlone(t *testing.T) {
	s, path := open(t)
	require.NoError(t, s.Update(func(tx *Tx) error {
		for i := range 500 {
			notes.Put(tx, KeyOf(strconv.Itoa(i)), "a precious note")
		}
		return nil
	}))
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, meta.Save(s, "format", strconv.Itoa(format+1)))
	newer, err := os.ReadFile(path)
	require.NoError(t, err)

	page := os.Getpagesize()
	for name, content := range map[string][]byte{
		"empty":       {},
		"text":        []byte("not a database"),
		"cut short":   whole[:3*page],
		"overwritten": append(bytes.Clone(whole[:2*page]), bytes.Repeat([]byte{0xff}, len(whole)-2*page)...),
		"one letter":  bytes.Replace(whole, []byte("precious"), []byte("previous"), 1),
		"newer":       newer,
	} {
		path := filepath.Join(t.TempDir(), "bridge.db")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		_, err := Open(path, clock.Clock{})
		require.ErrorContains(t, err, path, name)
		assert.ErrorContains(t, err, map[bool]string{true: "upgrade", false: "damaged"}[name == "newer"], name)
		after, _ := os.ReadFile(path)
		assert.True(t, bytes.Equal(content, after), name)
	}
}

func TestDifferentPartsNeverMakeOneKey(t *testing.T) {
	parts := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("a:\x00\x01")), 0, 3, -1), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		a := parts.Draw(t, "a")
		b := parts.Draw(t, "b")
		require.Equal(t, assert.ObjectsAreEqual(a, b), KeyOf(a...) == KeyOf(b...))
	})
}
