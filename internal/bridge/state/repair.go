package state

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"

	bolt "go.etcd.io/bbolt"

	"agentgram/internal/clock"
)

// Repaired is what a repair did.
type Repaired struct {
	// Copy is where the damaged file is kept. It is "" if the file was sound, and left alone.
	Copy string
	Kept int
	// Lost counts the records that fail their checksum, by table.
	Lost map[string]int
	// Gaps counts the places that could not be read at all. Each may have held records.
	Gaps int
	// NewToken means that the bridge's token was lost, and replaced.
	NewToken bool
}

// Repair replaces a damaged state file with one that holds its sound records, and keeps the damaged one.
func (d Dir) Repair(clock clock.Clock) (Repaired, error) {
	report, err := repair(d.File(), clock)
	if err != nil {
		return report, fmt.Errorf("state file %s: %w", d.File(), err)
	}
	return report, nil
}

func repair(path string, clock clock.Clock) (Repaired, error) {
	unlock, err := lockToRead(path)
	if errors.Is(err, ErrInUse) {
		return Repaired{}, fmt.Errorf("%w; stop it first", err)
	}
	if err != nil {
		return Repaired{}, err
	}
	defer unlock()

	if _, err := inspect(path); !errors.Is(err, ErrDamaged) {
		return Repaired{}, err
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return Repaired{}, err
	}

	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	report, err := rebuild(draft, file, clock)
	if err != nil {
		return report, err
	}

	// There is no moment without a file at path, in which a bridge would start empty.
	report.Copy = path + ".damaged-" + clock.Now().UTC().Format("20060102-150405.000")
	if err := os.Link(path, report.Copy); err != nil {
		return report, err
	}
	return report, os.Rename(draft, path)
}

func rebuild(path string, file []byte, clock clock.Clock) (Repaired, error) {
	reader := newPageReader(file)
	report := Repaired{Lost: map[string]int{}}

	db, err := bolt.Open(path, 0o600, nil)
	if err != nil {
		return report, err
	}
	err = db.Update(func(raw *bolt.Tx) error {
		tx := &Tx{raw: raw, clock: clock}
		for _, table := range reader.tables() {
			copySound(tx, table.key, reader.records(table), &report)
		}

		report.NewToken = restoreMeta(tx)
		restoreSessions(tx)
		restoreLetterNumbers(tx)
		_, err := readMeta(tx)
		return errors.Join(tx.err, err)
	})
	report.Gaps = reader.gaps
	return report, errors.Join(err, db.Close())
}

func copySound(tx *Tx, name []byte, records []pair, report *Repaired) {
	name = restoreName(name, records)
	for _, record := range records {
		if !intact(name, record.key, record.value) {
			report.Lost[fmt.Sprintf("%.40s", name)]++
			continue
		}
		Table[any](name).replace(tx, Key(record.key), record.value)
		report.Kept++
	}
}

func restoreMeta(tx *Tx) (newToken bool) {
	if !meta.Has(tx, "format") {
		meta.Put(tx, "format", strconv.Itoa(format))
	}
	if meta.Has(tx, "token") {
		return false
	}
	meta.Put(tx, "token", newBridgeToken())
	return true
}

// restoreSessions works out again the counts and the index that follow from turns and bindings.
func restoreSessions(tx *Tx) {
	for key, q := range queues.Scan(tx, "") {
		queues.Put(tx, key, queue{Last: q.Last})
	}
	for _, table := range []Table[Turn]{Turns, SetAside} {
		for key, turn := range table.Scan(tx, "") {
			session := key[:len(key)-binary.Size(turn.Number)]
			q, _ := queues.Get(tx, session)
			q.Last = max(q.Last, turn.Number)
			if table == Turns {
				q.Length++
			}
			queues.Put(tx, session, q)
			standInFor(tx, session)
		}
	}

	for key := range bound.Scan(tx, "") {
		bound.Delete(tx, key)
	}
	for key, binding := range Bindings.Scan(tx, "") {
		// A chat whose session is lost is set free, so that its next message can start another.
		session, found := Sessions.Get(tx, KeyOf(binding.SessionID))
		if found && session.LastError != lostSession {
			bound.Put(tx, KeyOf(binding.SessionID)+key, binding.Contact)
		} else {
			Bindings.Delete(tx, key)
		}
	}
}

const lostSession = "this session's settings were lost with a damaged state file; inbound_next reads its turns"

// standInFor keeps within reach the turns of a session whose own record is lost.
func standInFor(tx *Tx, session Key) {
	if !Sessions.Has(tx, session) {
		id := string(session[:len(session)-1])
		Sessions.Put(tx, session, Session{ID: id, CreatedTs: tx.Now(), LastError: lostSession})
	}
}

// restoreLetterNumbers has new letters go behind those that wait.
func restoreLetterNumbers(tx *Tx) {
	var highest uint64
	for _, table := range []Table[Letter]{Outbox, Failed} {
		for _, letter := range table.Scan(tx, "") {
			highest = max(highest, letter.Number)
		}
	}

	bucket, err := tx.raw.CreateBucketIfNotExists([]byte(Outbox))
	if err != nil {
		tx.fail(err)
		return
	}
	tx.fail(bucket.SetSequence(highest))
}
