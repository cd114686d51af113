package state

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"
	"strings"

	bolt "go.etcd.io/bbolt"

	"agentgram/internal/bridge/clock"
)

const maxKeyPart = 256

// Tx is one reader's snapshot or one writer's change. The first storage error sticks to it and
// fails the whole, so tables return none.
type Tx struct {
	raw   *bolt.Tx
	clock clock.Clock
	err   error
	undo  []func() error
	after []func()
}

// Now is the time as it is stored, in Unix milliseconds.
func (tx *Tx) Now() int64 { return tx.clock.Now().UnixMilli() }

// After runs effect once the change is on disk. It must not block or use the store.
func (tx *Tx) After(effect func()) { tx.after = append(tx.after, effect) }

func (tx *Tx) check(err error) bool {
	if tx.err == nil {
		tx.err = err
	}
	return err == nil
}

// Key identifies a record. The key of some leading parts is a prefix of the key of them all.
type Key string

// KeyOf joins parts so that different lists never give the same key.
func KeyOf(parts ...string) Key {
	var key strings.Builder
	for _, part := range parts {
		if len(part) > maxKeyPart || strings.ContainsAny(part, "\x00\x01") {
			part = fmt.Sprintf("\x01%x", sha256.Sum256([]byte(part)))
		}
		key.WriteString(part)
		key.WriteByte(0)
	}
	return Key(key.String())
}

// Then appends a number, such that keys sort in its order.
func (k Key) Then(n uint64) Key { return k + Key(binary.BigEndian.AppendUint64(nil, n)) }

// Table is a named set of records, each stored as a checksum followed by JSON.
type Table[T any] string

func checksum(table, key, text []byte) uint32 {
	return crc32.Update(crc32.Update(crc32.ChecksumIEEE(table), crc32.IEEETable, key), crc32.IEEETable, text)
}

func intact(table, key, value []byte) bool {
	return len(value) > crc32.Size && binary.BigEndian.Uint32(value) == checksum(table, key, value[crc32.Size:])
}

func (t Table[T]) decode(tx *Tx, value []byte) (record T, ok bool) {
	ok = value != nil && tx.check(json.Unmarshal(value[crc32.Size:], &record))
	return record, ok
}

func (t Table[T]) value(tx *Tx, key Key) []byte {
	if bucket := tx.raw.Bucket([]byte(t)); bucket != nil {
		return bucket.Get([]byte(key))
	}
	return nil
}

func (t Table[T]) Get(tx *Tx, key Key) (T, bool) { return t.decode(tx, t.value(tx, key)) }

func (t Table[T]) Has(tx *Tx, key Key) bool { return t.value(tx, key) != nil }

func (t Table[T]) Put(tx *Tx, key Key, record T) {
	if text, err := json.Marshal(record); tx.check(err) {
		value := binary.BigEndian.AppendUint32(nil, checksum([]byte(t), []byte(key), text))
		t.replace(tx, key, append(value, text...))
	}
}

// Delete reports whether there was such a record.
func (t Table[T]) Delete(tx *Tx, key Key) bool {
	found := t.Has(tx, key)
	if found {
		t.replace(tx, key, nil)
	}
	return found
}

// Edit changes a record if it exists, and reports whether it does.
func (t Table[T]) Edit(tx *Tx, key Key, edit func(*T)) bool {
	record, ok := t.Get(tx, key)
	if ok {
		edit(&record)
		t.Put(tx, key, record)
	}
	return ok
}

func (t Table[T]) replace(tx *Tx, key Key, value []byte) {
	bucket, err := tx.raw.CreateBucketIfNotExists([]byte(t))
	if !tx.check(err) {
		return
	}
	set := func(value []byte) error {
		if value == nil {
			return bucket.Delete([]byte(key))
		}
		return bucket.Put([]byte(key), value)
	}
	if before := bucket.Get([]byte(key)); !bytes.Equal(before, value) && tx.check(set(value)) {
		tx.undo = append(tx.undo, func() error { return set(before) })
	}
}

// Scan yields, in key order, the records whose keys start with prefix. The loop may change the table.
func (t Table[T]) Scan(tx *Tx, prefix Key) iter.Seq2[Key, T] {
	return func(yield func(Key, T) bool) {
		bucket := tx.raw.Bucket([]byte(t))
		if bucket == nil {
			return
		}
		for from := prefix; ; {
			found, value := bucket.Cursor().Seek([]byte(from))
			key := Key(found)
			if found == nil || !strings.HasPrefix(string(key), string(prefix)) {
				return
			}
			if record, ok := t.decode(tx, value); !ok || !yield(key, record) {
				return
			}
			from = key + "\x00"
		}
	}
}

// First returns the first record whose key starts with prefix.
func (t Table[T]) First(tx *Tx, prefix Key) (record T, ok bool) {
	for _, record := range t.Scan(tx, prefix) {
		return record, true
	}
	return record, false
}

// Next returns a number greater than any that this table has given out.
func (t Table[T]) Next(tx *Tx) uint64 {
	bucket, err := tx.raw.CreateBucketIfNotExists([]byte(t))
	if !tx.check(err) {
		return 0
	}
	n, err := bucket.NextSequence()
	tx.check(err)
	return n
}

// Load reads one record in a snapshot of its own.
func (t Table[T]) Load(s *Store, key Key) (record T, ok bool) {
	_ = s.View(func(tx *Tx) { record, ok = t.Get(tx, key) })
	return record, ok
}

// All returns the records whose keys start with prefix.
func (t Table[T]) All(tx *Tx, prefix Key) []T {
	var records []T
	for _, record := range t.Scan(tx, prefix) {
		records = append(records, record)
	}
	return records
}

// List reads the records under a prefix in a snapshot of their own.
func (t Table[T]) List(s *Store, prefix Key) (records []T) {
	_ = s.View(func(tx *Tx) { records = t.All(tx, prefix) })
	return records
}

// Save writes one record in a change of its own.
func (t Table[T]) Save(s *Store, key Key, record T) error {
	return s.Update(func(tx *Tx) error {
		t.Put(tx, key, record)
		return nil
	})
}

// Change edits one record, if it exists, in a change of its own.
func (t Table[T]) Change(s *Store, key Key, edit func(*T)) error {
	return s.Update(func(tx *Tx) error {
		t.Edit(tx, key, edit)
		return nil
	})
}
