//go:build !wasm

package disk

import (
	"strings"

	"github.com/freshetdb/freshet/internal/store"
	"github.com/freshetdb/freshet/internal/value"
)

// Most inserts take a key greater than any before it, and must first learn that it is free. To spare them Pebble's
// search of every level, the store knows a bound on the keys of each group that is being written. A group is the keys
// that start alike, as those of one index do.
const groupLen = 4

// ceilings has, for some groups, a key that none in the group is greater than. Only Apply changes it.
type ceilings map[string]string

func (d *disk) Get(key string) (string, bool, error) {
	if len(key) >= groupLen {
		if ceiling, ok := d.ceilings[key[:groupLen]]; ok && key > ceiling {
			return "", false, nil
		}
	}
	return d.reader.Get(key)
}

// raiseCeiling takes in a key that is about to be set.
func (d *disk) raiseCeiling(key string) (err error) {
	if len(key) < groupLen {
		return nil
	}
	group := key[:groupLen]
	ceiling, known := d.ceilings[group]
	if !known {
		err = d.Scan(store.Span{Start: group, End: value.PrefixEnd(group)}, true, func(last, _ string) bool {
			ceiling = strings.Clone(last)
			return false
		})
	}
	if err == nil && (!known || key > ceiling) {
		d.ceilings[group] = max(key, ceiling)
	}
	return err
}
