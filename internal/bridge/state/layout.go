package state

import (
	"encoding/binary"
	"math"
	"slices"
)

// checkLayout finds damage to the structure of a file before bbolt reads it. The library trusts
// that structure: one changed bit can send it round in a circle, or have it write over a page in use.
func checkLayout(file []byte) error {
	reader := newPageReader(file)
	for _, table := range reader.tables() {
		reader.records(table)
	}

	if reader.gaps > 0 || reader.flaws > 0 || !reader.freeListIsSound() {
		return damaged("a page cannot be read")
	}
	return nil
}

// checkHeader counts a flaw unless a page has its own id and one of the flags, and fits in the file.
func (r *pageReader) checkHeader(id uint64, flags ...uint16) {
	order := binary.NativeEndian
	header := r.file[id*r.pageSize:]
	last := id + uint64(order.Uint32(header[pageOverflow:]))

	if order.Uint64(header) != id || !slices.Contains(flags, order.Uint16(header[pageFlags:])) || !r.holds(last) {
		r.flaws++
		return
	}
	for next := id + 1; next <= last; next++ {
		if r.continued[next] {
			r.flaws++
		}
		r.continued[next] = true
	}
}

// checkInline counts a flaw unless a small table names no root page, and holds a leaf.
func (r *pageReader) checkInline(value []byte) {
	order := binary.NativeEndian
	page := value[bucketHeader:]
	if order.Uint64(value) != 0 || len(page) < pageHeader || order.Uint16(page[pageFlags:]) != leafFlag {
		r.flaws++
	}
}

// freeListIsSound reports whether the pages that bbolt will write to next are really free.
func (r *pageReader) freeListIsSound() bool {
	order := binary.NativeEndian
	id := order.Uint64(r.meta[metaFreeList:])
	if !r.holds(id) {
		return false
	}
	r.checkHeader(id, freeListFlag)
	r.visited[id] = true

	page := r.file[id*r.pageSize:]
	count := uint64(order.Uint16(page[pageCount:]))
	ids := page[pageHeader:]
	if count == math.MaxUint16 {
		// A long list has its length in the place of its first id.
		count = order.Uint64(ids)
		ids = ids[idSize:]
	}
	if r.flaws > 0 || count > uint64(len(ids)/idSize) {
		return false
	}

	for i := range count {
		free := order.Uint64(ids[i*idSize:])
		if !r.holds(free) || r.visited[free] {
			return false
		}
		r.visited[free] = true
	}
	for id := range r.continued {
		if r.visited[id] {
			return false
		}
	}
	return true
}
