package freshet

import (
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/source"
)

// WithSource attaches a source under a name, to serve the tables that are declared with CREATE FOREIGN TABLE ... SERVER
// and that name. The zero Config suits most sources.
func WithSource(name string, src source.Source, config source.Config) Option {
	if name == "" || src == nil {
		return Option{err: errInvalid("WithSource: a source needs a name, and must not be nil")}
	}
	return Option{name: "WithSource", apply: func(o *engine.Options) {
		o.Sources = append(o.Sources, engine.SourceAttachment{Name: name, Source: src, Config: config})
	}}
}

// RefreshSource has every resident row of a source loaded again. It does not wait: results stay readable, and are stale
// until their rows are in. It is how a program asks under [source.Lazy], or for a source that does not push.
func (db *DB) RefreshSource(name string) error { return db.engine.RefreshSource(name) }
