package state

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"iter"
	"strings"
)

// Table is a named set of records, each stored as a checksum followed by JSON.
type Table[T any] string

func checksum(table, key, text []byte) uint32 {
	sum := crc32.ChecksumIEEE(table)
	sum = crc32.Update(sum, crc32.IEEETable, key)
	return crc32.Update(sum, crc32.IEEETable, text)
}

func intact(table, key, value []byte) bool {
	return len(value) > crc32.Size && binary.BigEndian.Uint32(value) == checksum(table, key, value[crc32.Size:])
}

func (t Table[T]) decode(tx *Tx, key Key, value []byte) (record T, ok bool) {
	if value == nil {
		return record, false
	}
	if !intact([]byte(t), []byte(key), value) {
		tx.fail(damaged("a record of " + string(t) + " fails its checksum"))
		return record, false
	}
	if err := json.Unmarshal(value[crc32.Size:], &record); err != nil {
		tx.fail(damaged("a record of " + string(t) + " cannot be read"))
		return record, false
	}
	return record, true
}

func (t Table[T]) value(tx *Tx, key Key) []byte {
	if bucket := tx.raw.Bucket([]byte(t)); bucket != nil {
		return bucket.Get([]byte(key))
	}
	return nil
}

// Get returns a record, and whether there is one.
func (t Table[T]) Get(tx *Tx, key Key) (T, bool) { return t.decode(tx, key, t.value(tx, key)) }

// Has reports whether there is such a record.
func (t Table[T]) Has(tx *Tx, key Key) bool { return t.value(tx, key) != nil }

// Put adds or replaces a record.
func (t Table[T]) Put(tx *Tx, key Key, record T) {
	text, err := json.Marshal(record)
	if err != nil {
		tx.fail(err)
		return
	}

	sum := binary.BigEndian.AppendUint32(nil, checksum([]byte(t), []byte(key), text))
	t.replace(tx, key, append(sum, text...))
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

// replace writes a value, or deletes for nil, and notes how to undo that.
func (t Table[T]) replace(tx *Tx, key Key, value []byte) {
	bucket, err := tx.raw.CreateBucketIfNotExists([]byte(t))
	if err != nil {
		tx.fail(err)
		return
	}
	set := func(value []byte) error {
		if value == nil {
			return bucket.Delete([]byte(key))
		}
		return bucket.Put([]byte(key), value)
	}

	before := bucket.Get([]byte(key))
	if bytes.Equal(before, value) {
		return
	}
	if err := set(value); err != nil {
		tx.fail(err)
		return
	}
	tx.undo = append(tx.undo, func() error { return set(before) })
}

// Scan yields, in key order, the records whose keys start with prefix. The loop may change the table.
func (t Table[T]) Scan(tx *Tx, prefix Key) iter.Seq2[Key, T] {
	return func(yield func(Key, T) bool) {
		bucket := tx.raw.Bucket([]byte(t))
		if bucket == nil {
			return
		}

		// Each step seeks afresh, since a change to the table would spoil a cursor.
		for from := prefix; ; {
			found, value := bucket.Cursor().Seek([]byte(from))
			key := Key(found)
			if found == nil || !strings.HasPrefix(string(key), string(prefix)) {
				return
			}

			record, ok := t.decode(tx, key, value)
			if !ok || !yield(key, record) {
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
	if err != nil {
		tx.fail(err)
		return 0
	}

	n, err := bucket.NextSequence()
	tx.fail(err)
	return n
}

// Load reads one record in a snapshot of its own. A record that cannot be read stops the bridge: see Broken.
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

// List reads the records under a prefix in a snapshot of their own. It fails as Load does.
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
