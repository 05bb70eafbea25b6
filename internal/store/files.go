package store

// Files is what a Store in a directory offers besides: small files beside its own, outside its batches. A crash may
// leave one old, missing or damaged, and a failure to write one does not fail the store.
type Files interface {
	// ReadFile returns no more than limit bytes.
	ReadFile(name string, limit int64) ([]byte, error)
	WriteFile(name string, data []byte) error
	RemoveFile(name string) error
}
