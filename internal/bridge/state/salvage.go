package state

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"math"
	"slices"
)

// The layout of a bbolt file. The library itself cannot read past a bad page, so a repair walks the
// tree here, and trusts no number in it.
const (
	pageHeader   = 16
	elementSize  = 16
	bucketHeader = 16
	idSize       = 8

	branchFlag   = 0x01
	leafFlag     = 0x02
	freeListFlag = 0x10

	// These are offsets in the header of a page, which starts with its id.
	pageFlags    = 8
	pageCount    = 10
	pageOverflow = 12

	// These are offsets in a meta page, after its header.
	metaPageSize = 8
	metaRoot     = 16
	metaFreeList = 32
	metaPages    = 40
	metaTxID     = 48
	metaChecksum = 56
	metaSize     = 64

	smallestPage = 1 << 10
	largestPage  = 1 << 16
)

// pair is a key and its value, as they lie in the file.
type pair struct{ key, value []byte }

// pageReader reads what it can of a file.
type pageReader struct {
	file     []byte
	pageSize uint64
	// meta is the latest sound meta page.
	meta []byte
	// visited has the pages that were read, and continued those into which one of them reaches.
	visited   map[uint64]bool
	continued map[uint64]bool
	// gaps counts the pages and elements that could not be read, and flaws those that are wrong but readable.
	gaps  int
	flaws int
}

func newPageReader(file []byte) *pageReader {
	return &pageReader{file: file, visited: map[uint64]bool{}, continued: map[uint64]bool{}}
}

// holds reports whether the file has a page with this id, after its two meta pages.
func (r *pageReader) holds(id uint64) bool {
	inUse := binary.NativeEndian.Uint64(r.meta[metaPages:])
	return id >= 2 && id < min(inUse, uint64(len(r.file))/r.pageSize)
}

// tables returns each table's name and header.
func (r *pageReader) tables() []pair {
	order := binary.NativeEndian

	// The second meta page starts at the page size, which only the meta pages know.
	var latest []byte
	for offset := 0; offset <= largestPage; offset = max(smallestPage, 2*offset) {
		meta := soundMeta(r.file, offset)
		if meta != nil && (latest == nil || order.Uint64(meta[metaTxID:]) > order.Uint64(latest[metaTxID:])) {
			latest = meta
		}
	}
	if latest == nil {
		r.gaps++
		return nil
	}

	r.meta = latest
	r.pageSize = max(smallestPage, uint64(order.Uint32(latest[metaPageSize:])))
	return r.tree(order.Uint64(latest[metaRoot:]))
}

func soundMeta(file []byte, offset int) []byte {
	if len(file) < offset+pageHeader+metaSize {
		return nil
	}

	meta := file[offset+pageHeader:][:metaSize]
	sum := fnv.New64a()
	sum.Write(meta[:metaChecksum])
	if sum.Sum64() != binary.NativeEndian.Uint64(meta[metaChecksum:]) {
		return nil
	}
	return meta
}

// records returns what a table holds. A small table has its one page inside its header's value.
func (r *pageReader) records(table pair) []pair {
	if len(table.value) < bucketHeader {
		r.gaps++
		return nil
	}
	if len(table.value) > bucketHeader {
		r.checkInline(table.value)
		return r.page(table.value[bucketHeader:])
	}
	return r.tree(binary.NativeEndian.Uint64(table.value))
}

func (r *pageReader) tree(id uint64) []pair {
	if !r.holds(id) || r.visited[id] {
		r.gaps++
		return nil
	}
	r.visited[id] = true
	r.checkHeader(id, branchFlag, leafFlag)
	return r.page(r.file[id*r.pageSize:])
}

// page reads a page from the start of data. Its elements can reach into the pages that follow.
func (r *pageReader) page(data []byte) []pair {
	if len(data) < pageHeader {
		r.gaps++
		return nil
	}
	order := binary.NativeEndian
	isBranch := order.Uint16(data[pageFlags:])&(branchFlag|leafFlag) == branchFlag

	var pairs []pair
	for i := range r.count(data, isBranch) {
		element := data[min(len(data), pageHeader+i*elementSize):]
		if len(element) < elementSize {
			r.gaps++
			break
		}
		if isBranch {
			pairs = append(pairs, r.tree(order.Uint64(element[8:]))...)
			continue
		}

		key := uint64(order.Uint32(element[4:]))
		value := key + uint64(order.Uint32(element[8:]))
		end := value + uint64(order.Uint32(element[12:]))
		if end > uint64(len(element)) {
			r.gaps++
			continue
		}
		pairs = append(pairs, pair{key: element[key:value], value: element[value:end]})
	}
	return pairs
}

// count is the number of a page's elements. It is stored once, and follows again from where the
// first key lies: straight after them.
func (r *pageReader) count(data []byte, isBranch bool) int {
	order := binary.NativeEndian
	stored := int(order.Uint16(data[pageCount:]))
	if len(data) < pageHeader+elementSize {
		return stored
	}

	firstKey := order.Uint32(data[pageHeader+4:])
	if isBranch {
		firstKey = order.Uint32(data[pageHeader:])
	}
	implied := int(min(firstKey/elementSize, math.MaxUint16))
	if implied != stored {
		r.flaws++
	}
	return max(stored, implied)
}

// restoreName undoes a changed bit in a table's name. Every record's checksum covers the name.
func restoreName(name []byte, records []pair) []byte {
	fits := func(name []byte) bool {
		return slices.ContainsFunc(records, func(r pair) bool { return intact(name, r.key, r.value) })
	}
	if fits(name) || len(name) > maxKeyPart {
		return name
	}

	for bit := range 8 * len(name) {
		other := bytes.Clone(name)
		other[bit/8] ^= 1 << (bit % 8)
		if fits(other) {
			return other
		}
	}
	return name
}
