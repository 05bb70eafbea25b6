// Package disk is a store in a directory, kept by Pebble.
package disk

import "log/slog"

// Options configure a store. The zero value is usable.
type Options struct {
	// Memory is the bytes for the block cache and the memtables together: 128 MiB if zero, and at least 8 MiB.
	Memory int64
	FS     fileSystem   // a vfs.FS; the operating system's if nil
	Logger *slog.Logger // silent if nil
}

// Reserved returns the bytes of memory that a store opened with o keeps for itself.
func (o Options) Reserved() int64 {
	if o.Memory == 0 {
		return 128 << 20
	}
	return max(o.Memory, 8<<20)
}
