package replog

import (
	"reflect"
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
)

// A Schema is upstream's catalog, as far as it is mirrored. It is immutable once it is in a record. As JSON it is part
// of a replica's disk format.
type Schema struct {
	Source Source `json:"source"`
	// Offset is added to positions to make versions. It is 0 until upstream is replaced by one whose WAL is behind.
	Offset     uint64            `json:"offset,omitempty"`
	Collation  catalog.Collation `json:"collation"`
	Namespaces []string          `json:"namespaces,omitempty"`
	Enums      []*Enum           `json:"enums,omitempty"`
	Tables     []*Table          `json:"tables,omitempty"`
	Views      []View            `json:"views,omitempty"`
	LeftOut    []catalog.LeftOut `json:"left_out,omitempty"`
}

// A Source is the history that positions are in. If any part of it changes, all tables must be copied again.
type Source struct {
	System      string `json:"system"`
	Timeline    int32  `json:"timeline"`
	Database    uint32 `json:"database"`
	Publication uint32 `json:"publication"`
}

// A Table is one that holds rows upstream. A partitioned table is a View of its partitions.
type Table struct {
	OID     uint32       `json:"oid"`
	Name    catalog.Name `json:"name"`
	Columns []Column     `json:"columns"`
	// Key is the index that identifies rows, or nil if only all of a row does.
	Key     *Index  `json:"key,omitempty"`
	Indexes []Index `json:"indexes,omitempty"`
	Storage Storage `json:"storage"`
}

// Storage is what betrays a change of a table's rows that the stream does not carry. A replica does not look at it.
type Storage struct {
	File       uint32 `json:"file"`
	Attributes string `json:"attributes"` // changes with any of the table's rows in pg_attribute
	Membership uint32 `json:"membership"` // the OID of its row in pg_publication_rel
}

// A Column is one column of a table.
type Column struct {
	Name     string         `json:"name"`
	Number   int            `json:"number"`
	Declared uint32         `json:"declared"` // the OID of its type, which may be a domain
	Origin   catalog.Origin `json:"origin"`
	// Enum is its type, or that of its elements.
	Enum    *Enum `json:"enum,omitempty"`
	NotNull bool  `json:"not_null,omitempty"`
	// Generated is its expression. Computed says that changes lack its value, so that a replica must work it out.
	Generated string `json:"generated,omitempty"`
	Computed  bool   `json:"computed,omitempty"`
}

// An Index is on plain columns.
type Index struct {
	OID     uint32 `json:"oid"`
	Name    string `json:"name"`
	Parts   []Part `json:"parts"`
	Unique  bool   `json:"unique,omitempty"`
	Primary bool   `json:"primary,omitempty"`
}

// A Part is a column of an index, by its place in Table.Columns.
type Part struct {
	Column     int  `json:"column"`
	Desc       bool `json:"desc,omitempty"`
	NullsFirst bool `json:"nulls_first,omitempty"`
}

// An Enum is an enumerated type.
type Enum struct {
	OID      uint32       `json:"oid"`
	ArrayOID uint32       `json:"array_oid"`
	Name     catalog.Name `json:"name"`
	Labels   []Label      `json:"labels"`
}

// A Label is a value of an enum.
type Label struct {
	OID   uint32  `json:"oid"`
	Name  string  `json:"name"`
	Order float64 `json:"order"`
}

// A View is a query whose names are all qualified. A replica leaves out those that it cannot bind.
type View struct {
	Name catalog.Name `json:"name"`
	SQL  string       `json:"sql"`
}

// Table returns the table with an OID, or nil. The schema may be nil.
func (s *Schema) Table(oid uint32) *Table {
	if s != nil {
		if i := slices.IndexFunc(s.Tables, func(t *Table) bool { return t.OID == oid }); i >= 0 {
			return s.Tables[i]
		}
	}
	return nil
}

// SameDefinition reports whether two tables differ in nothing but their Storage. The other may be nil.
func (t *Table) SameDefinition(other *Table) bool {
	if other == nil {
		return false
	}
	same := *t
	same.Storage = other.Storage
	return reflect.DeepEqual(&same, other)
}
