package sqldriver

import (
	"os"
	"slices"
	"sync"

	"github.com/freshetdb/freshet"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A directory can be opened only once, so the driver counts the users of each.
type directory struct {
	info  os.FileInfo // identifies it, however its path is spelled
	db    *freshet.DB
	users int
}

var (
	directoriesMu sync.Mutex
	directories   []*directory
)

// acquire returns the database of a name, and the function that lets go of it.
func acquire(name string) (_ *freshet.DB, release func() error, err error) {
	if name == engine.Memory {
		db, err := freshet.Open(name)
		return db, db.Close, err
	}
	directoriesMu.Lock()
	defer directoriesMu.Unlock()
	d, err := findOrOpen(name)
	if err != nil {
		return nil, nil, err
	}
	d.users++
	return d.db, sync.OnceValue(d.release), nil
}

func findOrOpen(path string) (*directory, error) {
	if info, err := os.Stat(path); err == nil {
		if i := slices.IndexFunc(directories, func(d *directory) bool { return os.SameFile(d.info, info) }); i >= 0 {
			return directories[i], nil
		}
	}
	db, err := freshet.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		_ = db.Close() // nothing was written
		return nil, sqlerr.From(err)
	}
	d := &directory{info: info, db: db}
	directories = append(directories, d)
	return d, nil
}

func (d *directory) release() error {
	directoriesMu.Lock()
	defer directoriesMu.Unlock()
	if d.users--; d.users > 0 {
		return nil
	}
	directories = slices.DeleteFunc(directories, func(other *directory) bool { return other == d })
	return d.db.Close()
}
