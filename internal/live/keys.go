package live

import (
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// KeySize estimates the bytes that Keys hold for each row.
const KeySize = 80

// Keys count the rows of a list by key, so that a duplicate is found without a look at the rows that did not change.
// They are immutable, and share what they can with those that they were made from.
type Keys struct {
	parts          []value.KeyPart
	names          []string
	counts         bag.Bag
	nulls, repeats int64
	example        value.Packed // a row with a repeated key, if the last edit brought one
}

// NewKeys returns the keys of a list, which are the columns at some positions.
func NewKeys(columns []value.Field, key []int, rows bag.Snapshot) *Keys {
	k := &Keys{}
	for _, i := range key {
		k.parts, k.names = append(k.parts, value.KeyPart{Column: i, Type: columns[i].Type}), append(k.names, columns[i].Name)
	}
	for it := range rows.All() {
		k.add(it.Row(), it.Weight)
	}
	k.counts.Freeze()
	return k
}

// After returns the keys of the list that an edit leads to.
func (k *Keys) After(e Edit) *Keys {
	next := *k
	next.example = ""
	for _, p := range e.gone {
		next.add(p.row, -1)
	}
	for _, p := range e.added {
		next.add(p.row, 1)
	}
	next.counts.Freeze()
	return &next
}

func (k *Keys) of(packed value.Packed) (key string, null bool) {
	var buf [64]byte
	row := packed.Unpack(make(value.Row, 0, 16))
	null = slices.ContainsFunc(k.parts, func(p value.KeyPart) bool { return row[p.Column].IsNull() })
	return string(value.AppendKey(buf[:0], row, k.parts)), null
}

func (k *Keys) add(row value.Packed, weight int64) {
	key, null := k.of(row)
	if null {
		k.nulls += weight
		return
	}
	var had int64
	for it := range k.counts.WithPrefix(key) {
		had = it.Weight
	}
	k.counts.Add(bag.Item{Key: key, Weight: weight})
	if k.repeats += max(had+weight-1, 0) - max(had-1, 0); weight > 0 && had+weight > 1 {
		k.example = row
	}
}

// Err says why the keys do not tell the rows apart, if they do not.
func (k *Keys) Err(zone *time.Location) *sqlerr.Error {
	if k.nulls+k.repeats == 0 {
		return nil
	}
	names := strings.Join(k.names, ", ")
	if k.nulls > 0 {
		return sqlerr.New(sqlerr.NotNullViolation, "a row of the result has NULL in its key (%s)", names)
	}
	err := sqlerr.New(sqlerr.UniqueViolation, "rows of the result have the same key (%s)", names)
	if k.example == "" {
		return err
	}
	row, values := k.example.Unpack(nil), make([]string, len(k.parts))
	for i, p := range k.parts {
		values[i] = p.Type.Text(row[p.Column], zone)
	}
	return err.WithDetail("Key (%s)=(%.200s) is repeated.", names, strings.Join(values, ", "))
}

// Ops returns an edit as one op for each key that it touches. Both of its lists must have had no Err.
func (k *Keys) Ops(e Edit) []Op {
	return e.ops(e.match(func(row value.Packed) string {
		key, _ := k.of(row)
		return key
	}), false)
}
