package engine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/freshetdb/freshet/internal/value"
)

// A checkpoint lists hot keys, hottest first. It is only ever a hint: whatever it says, a fill reads the tables.
//
// Its file is a header line, a CRC-32 of the rest, the origins as one line of JSON, and the keys: for each the four
// varints origin, reads, bytes and length, and then the packed key.
type checkpoint struct {
	origins []*origin
	keys    []hotKey
}

const (
	checkpointFile   = "HOTKEYS"
	checkpointHeader = "freshet hot keys 1\n"

	mostHotKeys     = 100_000
	mostCheckpoint  = 4 << 20 // bytes
	longestHotKey   = 1 << 10
	longestHotQuery = 16 << 10
)

// An origin is how to get a view again: the first statement that had it.
type origin struct {
	SQL        string   `json:"sql"`
	Zone       string   `json:"zone"`
	SearchPath []string `json:"search_path"`
	Params     []uint32 `json:"params"` // OIDs
	// Literals end each of the statement's keys. Others' keys in the same view end in theirs.
	Literals []byte `json:"literals"`
}

func originOf(c *compiled, q *liveQuery) *origin {
	o := &origin{
		SQL: c.Text, Zone: c.context.zone.String(), SearchPath: c.context.searchPath, Literals: []byte(q.literals),
	}
	for _, t := range c.Params {
		o.Params = append(o.Params, t.OID)
	}
	return o
}

type hotKey struct {
	origin *origin
	key    value.Packed
	reads  uint32
	bytes  int64
}

// keepHottest sorts the keys, and drops those past the limit.
func (c *checkpoint) keepHottest() {
	slices.SortFunc(c.keys, func(a, b hotKey) int { return cmp.Compare(b.reads, a.reads) })
	c.keys = c.keys[:min(len(c.keys), mostHotKeys)]
}

// encode also drops the keys that the file has no room for.
func (c *checkpoint) encode() []byte {
	var origins [][]byte
	var keys []byte
	numbers, size := map[*origin]int{}, len(checkpointHeader)+crc32.Size+len("[]\n")
	for i, k := range c.keys {
		number, known := numbers[k.origin]
		var text []byte
		if !known {
			number = len(origins)
			text, _ = json.Marshal(k.origin) // it has nothing that JSON lacks
			size += len(text) + 1
		}
		if size+len(keys)+len(k.key)+4*binary.MaxVarintLen64 > mostCheckpoint {
			c.keys = c.keys[:i]
			break
		} else if !known {
			numbers[k.origin], origins = number, append(origins, text)
		}
		for _, n := range [...]uint64{uint64(number), uint64(k.reads), uint64(k.bytes), uint64(len(k.key))} {
			keys = binary.AppendUvarint(keys, n)
		}
		keys = append(keys, k.key...)
	}
	body := slices.Concat([]byte("["), bytes.Join(origins, []byte(",")), []byte("]\n"), keys)
	return append(binary.BigEndian.AppendUint32([]byte(checkpointHeader), crc32.ChecksumIEEE(body)), body...)
}

var errBadCheckpoint = errors.New("the file is damaged, or is not a checkpoint of this version")

func decodeCheckpoint(file []byte) (c checkpoint, err error) {
	rest, ok := bytes.CutPrefix(file, []byte(checkpointHeader))
	if !ok || len(rest) < crc32.Size || binary.BigEndian.Uint32(rest) != crc32.ChecksumIEEE(rest[crc32.Size:]) {
		return c, errBadCheckpoint
	}
	origins, rest, _ := bytes.Cut(rest[crc32.Size:], []byte("\n"))
	if json.Unmarshal(origins, &c.origins) != nil || slices.Contains(c.origins, nil) {
		return c, errBadCheckpoint
	}
	for len(rest) > 0 {
		var fields [4]uint64
		for i := range fields {
			var n int
			if fields[i], n = binary.Uvarint(rest); n <= 0 {
				return c, errBadCheckpoint
			}
			rest = rest[n:]
		}
		number, length := fields[0], fields[3]
		if number >= uint64(len(c.origins)) || length > uint64(len(rest)) {
			return c, errBadCheckpoint
		}
		c.keys = append(c.keys, hotKey{c.origins[number], value.Packed(rest[:length]), uint32(fields[1]), int64(fields[2])})
		rest = rest[length:]
	}
	return c, nil
}
