package value

// Declared here until each has a file of its own.
var (
	Bool    = define(Type{OID: 16, Name: "bool", Word: true, Exact: true})
	Int2    = define(Type{OID: 21, Name: "int2", Word: true, Exact: true})
	Int4    = define(Type{OID: 23, Name: "int4", Word: true, Exact: true})
	Int8    = define(Type{OID: 20, Name: "int8", Word: true, Exact: true})
	Float4  = define(Type{OID: 700, Name: "float4", Word: true})
	Float8  = define(Type{OID: 701, Name: "float8", Word: true})
	Numeric = define(Type{OID: 1700, Name: "numeric"})
	Text    = define(Type{OID: 25, Name: "text", Exact: true})
	Varchar = define(Type{OID: 1043, Name: "varchar", Exact: true})
	Unknown = define(Type{OID: 705, Name: "unknown", Exact: true})
)
