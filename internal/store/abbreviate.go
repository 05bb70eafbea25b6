package store

import "encoding/binary"

// Abbreviate returns the first twelve bytes of a key, padded with zeros, as numbers that sort as those bytes
// do. A tree that holds them beside each key settles most comparisons without following a pointer.
func Abbreviate(key string) (high uint64, low uint32) {
	var b [12]byte
	copy(b[:], key)
	return binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint32(b[8:])
}
