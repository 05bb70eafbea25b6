package bind

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// sameSyntax reports whether two parse trees differ only in where they stand.
func sameSyntax(a, b protoreflect.Message) bool {
	fields := 0
	same := true
	a.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		fields++
		same = b.Has(field) && sameField(field, v, b.Get(field))
		return same
	})
	b.Range(func(protoreflect.FieldDescriptor, protoreflect.Value) bool {
		fields--
		return same
	})
	return same && fields == 0
}

func sameField(field protoreflect.FieldDescriptor, a, b protoreflect.Value) bool {
	if name := string(field.Name()); name == "location" || strings.Contains(name, "list_") {
		return true
	} else if field.Message() == nil {
		return a.Equal(b)
	} else if !field.IsList() {
		return sameSyntax(a.Message(), b.Message())
	}
	same := a.List().Len() == b.List().Len()
	for i := 0; same && i < a.List().Len(); i++ {
		same = sameSyntax(a.List().Get(i).Message(), b.List().Get(i).Message())
	}
	return same
}
