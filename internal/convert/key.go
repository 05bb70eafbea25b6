package convert

import (
	"database/sql/driver"
	"math"
	"math/big"
	"reflect"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// Nothing in this file may let an argument escape, on any path, or every caller of a hot read would allocate to box
// an integer. So it calls no method of an argument, and none of reflect's that keep their receiver, such as Interface.

// AppendKey appends the packed parameters, in UTC, if all are valid and of everyday types. It does not allocate
// for integers, booleans, times, or strings that stand for text or integers.
func AppendKey(dst []byte, types []*value.Type, args []any) (_ []byte, ok bool) {
	if len(args) != len(types) {
		return dst, false
	}
	for i, arg := range args {
		v, ok := common(types[i], arg, time.UTC)
		if !ok {
			return dst, false
		}
		dst = v.AppendPacked(dst)
	}
	return dst, true
}

// common is a short cut through encoder.encode. It leaves errors to that.
func common(t *value.Type, arg any, zone *time.Location) (value.Value, bool) {
	switch arg := arg.(type) {
	case nil:
		return value.Null, true
	case int:
		return integer(t, int64(arg))
	case int64:
		return integer(t, arg)
	case string:
		v, err := parse(t, arg, zone)
		return v, err == nil
	case bool:
		return value.Boolean(arg), t.Is(value.Bool)
	case time.Time:
		if hasDate(t) {
			v, err := moment(t, arg)
			return v, err == nil
		}
	case driver.Valuer:
	default:
		if v := reflect.ValueOf(arg); v.CanInt() {
			return integer(t, v.Int())
		} else if v.CanUint() && v.Uint() <= math.MaxInt64 {
			return integer(t, int64(v.Uint()))
		}
	}
	return value.Null, false
}

func integer(t *value.Type, n int64) (value.Value, bool) {
	fits := t.OID == value.Int8.OID ||
		t.OID == value.Int4.OID && n == int64(int32(n)) ||
		t.OID == value.Int2.OID && n == int64(int16(n))
	return value.Int(n), fits
}

// Detach returns copies of arguments that may be on the caller's stack, for Params to use freely.
func Detach(args []any) ([]any, error) {
	copies := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case nil:
		case int:
			copies[i] = arg
		case int64:
			copies[i] = arg
		case string:
			copies[i] = arg
		case time.Time:
			copies[i] = arg
		default:
			c := reflect.New(reflect.TypeOf(arg)).Elem()
			if err := deepCopy(c, reflect.ValueOf(arg), 0); err != nil {
				return nil, inParam(i, err)
			}
			copies[i] = c.Interface()
		}
	}
	return copies, nil
}

// deepCopy copies src to dst, which is zero and settable.
func deepCopy(dst, src reflect.Value, depth int) (err error) {
	if depth++; depth > maxDepth {
		return errTooDeep
	}
	switch kind := src.Kind(); {
	case canBeNil(dst.Type()) && src.IsNil():
	case kind == reflect.Bool:
		dst.SetBool(src.Bool())
	case src.CanInt():
		dst.SetInt(src.Int())
	case src.CanUint():
		dst.SetUint(src.Uint())
	case src.CanFloat():
		dst.SetFloat(src.Float())
	case kind == reflect.String:
		dst.SetString(string([]byte(src.String())))
	case kind == reflect.Pointer:
		dst.Set(reflect.New(dst.Type().Elem()))
		return deepCopy(dst.Elem(), src.Elem(), depth)
	case kind == reflect.Interface:
		c := reflect.New(src.Elem().Type()).Elem()
		err = deepCopy(c, src.Elem(), depth)
		dst.Set(c)
	case isList(dst.Type()):
		if kind == reflect.Slice {
			dst.Set(reflect.MakeSlice(dst.Type(), src.Len(), src.Len()))
		}
		for i := 0; i < src.Len() && err == nil; i++ {
			err = deepCopy(dst.Index(i), src.Index(i), depth)
		}
	case kind == reflect.Struct:
		return copyFields(dst, src, depth)
	case kind == reflect.Map:
		return copyMap(dst, src, depth)
	default:
		return errNotCopied(dst.Type())
	}
	return err
}

func copyMap(dst, src reflect.Value, depth int) error {
	dst.Set(reflect.MakeMap(dst.Type()))
	for _, key := range src.MapKeys() {
		k, v := reflect.New(dst.Type().Key()).Elem(), reflect.New(dst.Type().Elem()).Elem()
		if err := deepCopy(k, key, depth); err != nil {
			return err
		}
		if err := deepCopy(v, src.MapIndex(key), depth); err != nil {
			return err
		}
		dst.SetMapIndex(k, v)
	}
	return nil
}

func copyFields(dst, src reflect.Value, depth int) error {
	for i := range dst.NumField() {
		field := dst.Field(i)
		if !field.CanSet() {
			points := field.Kind() == reflect.Pointer || field.Kind() == reflect.Interface
			if points && !src.Field(i).IsNil() && !survivesCopy(dst.Type(), field.Type()) {
				return errNotCopied(dst.Type())
			}
			field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
		}
		if err := deepCopy(field, src.Field(i), depth); err != nil {
			return err
		}
	}
	return nil
}

// survivesCopy reports whether a struct's private pointer is known to mean the same at another address.
func survivesCopy(owner, pointer reflect.Type) bool {
	if owner.PkgPath() == "time" || isTime(owner) {
		_ = time.Local.String() // loads it, which a copy could not do
		return true
	}
	return pointer == reflect.TypeFor[*big.Int]()
}

func errNotCopied(g reflect.Type) error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "cannot use Go type %s as the key of a view", g).
		WithHint("Pass its text form, or the result of its Value method.")
}
