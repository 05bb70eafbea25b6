//go:build !wasm

package disk

import (
	"errors"
	"io"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// draftSuffix ends the name of a file until it is whole.
const draftSuffix = ".new"

// files implements store.Files.
type files struct {
	system vfs.FS
	dir    string
}

func (d files) path(name string) string { return d.system.PathJoin(d.dir, name) }

func (d files) ReadFile(name string, limit int64) ([]byte, error) {
	f, err := d.system.Open(d.path(name))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

func (d files) WriteFile(name string, data []byte) error {
	draft := d.path(name + draftSuffix)
	f, err := d.system.Create(draft, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, d.system.Remove(draft))
	}
	return d.system.Rename(draft, d.path(name))
}

func (d files) RemoveFile(name string) error { return d.system.Remove(d.path(name)) }
