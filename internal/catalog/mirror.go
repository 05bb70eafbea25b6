package catalog

// A Mirror says of a replica's catalog what its tables and views do not. Like the other types in this file it is
// stored as it stands, so its tags are part of the disk format.
type Mirror struct {
	// Collation is the upstream database's default.
	Collation Collation `json:"collation"`
	LeftOut   []LeftOut `json:"left_out,omitempty"`
}

// LeftOut is a table or view of upstream that the replica lacks.
type LeftOut struct {
	OID    uint32 `json:"oid,omitempty"`
	Name   Name   `json:"name"`
	Reason string `json:"reason"`
	// Fix is the SQL that would admit it, if there is any.
	Fix string `json:"fix,omitempty"`
	// Copying says that it will be here once its copy is done.
	Copying bool `json:"copying,omitempty"`
	// Unwanted says that the settings exclude it.
	Unwanted bool `json:"unwanted,omitempty"`
}

// An Origin is what a mirrored column is upstream.
type Origin struct {
	// Type and Modifier are as upstream describes the column in a result: for a domain, those of its base type.
	Type     uint32 `json:"type"`
	Modifier int32  `json:"modifier"`
	TypeName string `json:"type_name"`
	// AsText says that values are kept as upstream's text, so only upstream can compare them or compute with them.
	AsText    bool      `json:"as_text,omitempty"`
	Collation Collation `json:"collation,omitzero"`
}

// A Collation is how upstream orders and classifies text. It is zero for a type that has none.
type Collation struct {
	Name     string `json:"name"`     // "default" for the database's
	Provider string `json:"provider"` // "libc", "icu" or "builtin"
	// Collate and Ctype are the locales of order and of case. Only libc's can differ.
	Collate          string `json:"collate"`
	Ctype            string `json:"ctype"`
	Nondeterministic bool   `json:"nondeterministic,omitempty"`
}
