package value

import (
	"testing"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

func TestBadBinaryArrays(t *testing.T) {
	const int4 = 23
	for name, c := range map[string]struct {
		words []int
		code  string
	}{
		"no header":           {nil, sqlerr.InvalidBinaryRepresentation},
		"negative rank":       {[]int{-1, 0, int4}, sqlerr.InvalidBinaryRepresentation},
		"unknown flags":       {[]int{0, 2, int4}, sqlerr.InvalidBinaryRepresentation},
		"too many dimensions": {[]int{7, 0, int4}, sqlerr.ProgramLimitExceeded},
		"other element type":  {[]int{0, 0, 25}, sqlerr.DatatypeMismatch},
		"missing dimension":   {[]int{1, 0, int4}, sqlerr.InvalidBinaryRepresentation},
		"negative length":     {[]int{1, 0, int4, -1, 1}, sqlerr.ProgramLimitExceeded},
		"huge product":        {[]int{2, 0, int4, 1 << 20, 1, 1 << 20, 1}, sqlerr.ProgramLimitExceeded},
		"missing elements":    {[]int{1, 0, int4, 1 << 22, 1, 4, 7}, sqlerr.InvalidBinaryRepresentation},
		"overlong element":    {[]int{1, 0, int4, 1, 1, 8, 7}, sqlerr.InvalidBinaryRepresentation},
		"trailing bytes":      {[]int{1, 0, int4, 1, 1, 4, 7, 0}, sqlerr.InvalidBinaryRepresentation},
	} {
		if _, err := ArrayOf(Int4).ParseBinary(appendInt32s(nil, c.words...)); !sqlerr.Is(err, c.code) {
			t.Errorf("%s: got %v, want %s", name, err, c.code)
		}
	}
}

func TestEveryBuiltInTypeHasItsArray(t *testing.T) {
	for _, elem := range builtinByOID {
		if elem.Elem != nil || elem == Unknown || elem.Name == "void" {
			continue
		}
		array := ArrayOf(elem)
		if array == nil || ByOID(array.OID) != array || ByName("_"+elem.Name) != array ||
			(array.AppendKey == nil) != (elem.AppendKey == nil) {
			t.Errorf("%s has the array type %v", elem, array)
		}
	}
}
