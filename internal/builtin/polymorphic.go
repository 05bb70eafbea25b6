package builtin

import (
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// The pseudo-types of declarations. In one call, anyElement, anyNonArray, anyEnum and the elements of
// anyArray are one type; the anyCompatible ones are cast to their common type; anyType is unconstrained.
var (
	anyType            = pseudoType(2276, `"any"`)
	anyElement         = pseudoType(2283, "anyelement")
	anyNonArray        = pseudoType(2776, "anynonarray")
	anyEnum            = pseudoType(3500, "anyenum")
	anyArray           = pseudoType(2277, "anyarray")
	anyCompatible      = pseudoType(5077, "anycompatible")
	anyCompatibleArray = pseudoType(5078, "anycompatiblearray")
)

func pseudoType(oid uint32, name string) *value.Type {
	return &value.Type{OID: oid, Name: name, SQLName: name, Category: value.CategoryPseudo, Modifier: -1}
}

// A typeBinding is what the polymorphic types stand for in one call; nil where no argument tells.
type typeBinding struct{ element, compatible *value.Type }

// bindTypes reports whether arguments of the given types can be passed for params.
func bindTypes(params, given []*value.Type) (b typeBinding, ok bool) {
	var compatible []*value.Type
	for i, param := range params {
		t := given[i]
		if param == anyType || t.Is(value.Unknown) {
			continue
		}
		if param == anyArray || param == anyCompatibleArray {
			if t = t.Elem; t == nil {
				return b, false
			}
		}
		switch param {
		case anyElement, anyNonArray, anyEnum, anyArray:
			if b.element != nil && !b.element.Is(t) {
				return b, false
			}
			b.element = t.WithModifier(-1)
		case anyCompatible, anyCompatibleArray:
			compatible = append(compatible, t.WithModifier(-1))
		default:
			if !CanCast(t, param, Implicit) {
				return b, false
			}
		}
	}
	if compatible != nil {
		var err error
		if b.compatible, err = CommonType("", compatible); err != nil {
			return b, false
		}
	}
	return b, b.satisfies(params)
}

func (b typeBinding) satisfies(params []*value.Type) bool {
	for _, param := range params {
		switch {
		case param == anyEnum && (b.element == nil || b.element.Category != value.CategoryEnum),
			(param == anyNonArray || param == anyArray) && b.element != nil && b.element.Elem != nil,
			param == anyCompatibleArray && b.compatible != nil && b.compatible.Elem != nil:
			return false
		}
	}
	return true
}

// actual returns the type that a declared one stands for.
func (b typeBinding) actual(declared *value.Type) (*value.Type, error) {
	var t *value.Type
	switch declared {
	case anyElement, anyNonArray, anyEnum, anyArray:
		if t = b.element; t == nil {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch,
				"could not determine polymorphic type because input has type unknown")
		}
	case anyCompatible, anyCompatibleArray:
		if t = b.compatible; t == nil {
			t = value.Text
		}
	default:
		return declared, nil
	}
	if declared != anyArray && declared != anyCompatibleArray {
		return t, nil
	} else if array := value.ArrayOf(t); array != nil {
		return array, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "could not find array type for data type %s", t)
}
