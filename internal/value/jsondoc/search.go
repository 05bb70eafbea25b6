package jsondoc

import (
	"strconv"
	"strings"
)

// parseIndex reads a step of a path as a position in an array.
func parseIndex(step string) (int, bool) {
	i, err := strconv.ParseInt(strings.TrimLeft(step, " \t\n\r\v\f"), 10, 32)
	return int(i), err == nil
}

// Step follows one step of a path: a key in an object, or a position in an array.
func Step[D Document[D]](d D, step string) (D, bool) {
	if d.Kind() != Array {
		return d.Field(step)
	}
	if i, ok := parseIndex(step); ok {
		return Index(d, i)
	}
	return "", false
}

func (b Binary) isString(s string) bool { return b.Kind() == String && b.body() == s }

// Has reports whether key is a key of an object, a string in an array, or b itself.
func (b Binary) Has(key string) bool {
	for element := range b.Elements() {
		if element.isString(key) {
			return true
		}
	}
	_, ok := b.Field(key)
	return ok || b.isString(key)
}

// Contains is the @> operator. Only at the top level does an array contain a bare scalar.
func (b Binary) Contains(part Binary) bool {
	if b.Kind() == Array && part.Kind().IsScalar() {
		return b.anyElementContains(part)
	}
	return b.contains(part)
}

func (b Binary) contains(part Binary) bool {
	if b.Kind() != part.Kind() {
		return false
	}
	switch b.Kind() {
	case Array:
		return b.containsElements(part)
	case Object:
		return b.containsMembers(part)
	case Number:
		return b.withoutScale() == part.withoutScale()
	default:
		return b == part
	}
}

func (b Binary) withoutScale() string { return withoutScale(b.body()) }

func (b Binary) anyElementContains(part Binary) bool {
	for element := range b.Elements() {
		if element.contains(part) {
			return true
		}
	}
	return false
}

func (b Binary) containsElements(part Binary) bool {
	for element := range part.Elements() {
		if !b.anyElementContains(element) {
			return false
		}
	}
	return true
}

// containsMembers merges the two sorted lists of keys.
func (b Binary) containsMembers(part Binary) bool {
	_, _, rest := b.open()
	for key, wanted := range part.Members() {
		var name, member Binary
		for name == "" || name.body() != key {
			if rest == "" {
				return false
			}
			name, rest = rest.next()
			member, rest = rest.next()
		}
		if !member.contains(wanted) {
			return false
		}
	}
	return true
}
