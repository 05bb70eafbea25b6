package engine

import "time"

// stale reports whether a query's results may lack changes of a remote source.
func (e *Engine) stale(*liveQuery) bool { return false }

// sourceRetry returns when the remote sources of a query are next tried.
func (e *Engine) sourceRetry(*liveQuery) time.Time { return time.Time{} }
