// Package replog is the log that leads from an upstream database to its replicas. Package upstream writes it, and
// package replica applies it. Any replica that applies the same records in order has the same rows at the same versions.
//
// A transaction is any number of Changes and then a Commit. A table is copied beside what is visible: a Stage, then its
// Rows and its Backlog, in between the transactions of other tables. The Commit whose Schema has it makes it visible.
package replog

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
)

// ChunkSize bounds the Data of a record, but for one more change, which may be of any size.
const ChunkSize = 256 << 10

// A Kind says what a record does.
type Kind byte

// The kinds.
const (
	// Restart discards the open transaction and all staged tables. Each run of a producer begins with it.
	Restart Kind = iota + 1
	// Stage makes an empty table for each of Schema.Tables, in place of any that is staged under its OID.
	Stage
	// Rows has inserts into the staged Table.
	Rows
	// Backlog has changes of the staged Table, which come after all its Rows.
	Backlog
	// Changes has a part of a transaction.
	Changes
	// Commit has the last part of one, and makes it visible. It may stand for several of upstream's.
	Commit
	// Progress says that nothing else was committed up to Position. It comes only between transactions.
	Progress
)

// A Record is one step of the log.
type Record struct {
	Kind  Kind
	Table uint32
	Data  []byte // made by Change.Append
	// Position is in upstream's WAL: a commit's end. A Commit's Version is its Position plus the schema's Offset.
	Position, Version uint64
	Tokens            []string
	// Schema, in a Commit, replaces the last one. Its tables that are staged take the place of the visible ones, whose
	// changes in this transaction no longer count. Other staged tables are discarded, unless they are left out as Copying.
	Schema *Schema
}

// A Checkpoint is where a log stands after its last Commit or Progress.
type Checkpoint struct {
	Position, Version uint64
	Schema            *Schema // nil before the first copy
	// Damaged lists the tables that a change did not fit, which must be copied again.
	Damaged []uint32
}

// ErrDamaged is what Append returns for a Commit that was applied, and that added to Checkpoint.Damaged.
var ErrDamaged = errors.New("a change does not fit the replica's rows")

// A Log takes a producer's records. Append is called by one goroutine at a time, and the others by any.
type Log interface {
	Checkpoint(context.Context) (Checkpoint, error)
	// Append must not keep the record's Data or Tokens.
	Append(context.Context, *Record) error
	// Sync returns a position up to which the log will outlast a crash. Upstream may then discard its WAL.
	Sync(context.Context) (position uint64, err error)
	// Awaited returns a channel that has a value when somebody has begun to wait for the log to advance, and whether
	// anybody still does.
	Awaited() (began <-chan struct{}, waiting bool)
}

const format = 1

// AppendBinary appends the form in which a record is stored or sent.
func (r *Record) AppendBinary(dst []byte) ([]byte, error) {
	var schema []byte
	if r.Schema != nil {
		var err error
		if schema, err = json.Marshal(r.Schema); err != nil {
			return nil, err
		}
	}
	dst = append(dst, format, byte(r.Kind))
	for _, n := range [...]uint64{uint64(r.Table), r.Position, r.Version, uint64(len(r.Tokens))} {
		dst = binary.AppendUvarint(dst, n)
	}
	for _, token := range r.Tokens {
		dst = appendString(dst, token)
	}
	return append(appendString(dst, schema), r.Data...), nil
}

// UnmarshalBinary undoes AppendBinary. Data shares the memory of data.
func (r *Record) UnmarshalBinary(data []byte) error {
	if len(data) < 2 || data[0] != format || Kind(data[1]) < Restart || Kind(data[1]) > Progress {
		return errors.New("a record of the log has a format that this release does not read")
	}
	in := reader{rest: data[2:]}
	*r = Record{Kind: Kind(data[1]), Table: uint32(in.number()), Position: in.number(), Version: in.number()}
	for n := in.number(); n > 0 && !in.short; n-- {
		r.Tokens = append(r.Tokens, string(in.bytes()))
	}
	schema := in.bytes()
	if r.Data = in.rest; in.short {
		return errShort
	}
	if len(schema) > 0 {
		if err := json.Unmarshal(schema, &r.Schema); err != nil {
			return fmt.Errorf("read a schema from the log: %w", err)
		}
	}
	return nil
}

var errShort = errors.New("a record of the log is cut short")

func appendString[S ~string | ~[]byte](dst []byte, s S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// A reader returns zeros once it has run short.
type reader struct {
	rest  []byte
	short bool
}

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.rest, r.short = nil, true
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) bytes() (b []byte) {
	if n := r.number(); n <= uint64(len(r.rest)) {
		b, r.rest = r.rest[:n], r.rest[n:]
	} else {
		r.rest, r.short = nil, true
	}
	return b
}
