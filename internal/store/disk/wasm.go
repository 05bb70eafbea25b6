//go:build wasm

package disk

import (
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/store"
)

type fileSystem = any

// Open fails, because Pebble does not build for WebAssembly.
func Open(string, Options) (store.Store, error) {
	return nil, sqlerr.Unsupported("a data directory under WebAssembly").WithHint("Open the database in memory.")
}
