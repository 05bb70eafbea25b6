package flow

import (
	"unique"
	"unsafe"
)

// A Form names one way to present results, as a slice of T: encoded for the wire, or decoded as Go values.
type Form[T any] struct{ name unique.Handle[any] }

type formName[T any] struct{ description any }

// NewForm returns the form with a comparable description. Equal descriptions give equal forms.
func NewForm[T any](description any) Form[T] {
	return Form[T]{unique.Make[any](formName[T]{description})}
}

// A memo is a slice without its type, which its name implies. As an interface it would be one more cache miss.
type memo struct {
	name   unique.Handle[any]
	first  unsafe.Pointer
	length int
}

type memoList struct {
	memo
	next *memoList
}

// Recall returns what Remember was given for a result. It is lock-free.
func (f Form[T]) Recall(r *Result) ([]T, bool) {
	if r.flags.Load()&memoReady != 0 && r.memo.name == f.name {
		return unsafe.Slice((*T)(r.memo.first), r.memo.length), true
	}
	for m := r.moreMemos.Load(); m != nil; m = m.next {
		if m.name == f.name {
			return unsafe.Slice((*T)(m.first), m.length), true
		}
	}
	return nil, false
}

// Remember keeps this form of a result for as long as that is current, and charges for it. It is lock-free.
func (f Form[T]) Remember(g *Graph, r *Result, items []T, bytes int) {
	m := memo{f.name, unsafe.Pointer(unsafe.SliceData(items)), len(items)}
	if r.flags.Or(memoClaimed)&memoClaimed == 0 {
		r.memo = m
		r.flags.Or(memoReady)
	} else if list := (&memoList{m, r.moreMemos.Load()}); r.moreMemos.CompareAndSwap(list.next, list) {
		bytes += int(unsafe.Sizeof(*list))
	} else {
		return
	}
	if words := int64(bytes+memoWord-1) / memoWord; r.memoWords.Add(int32(words)) > 0 {
		r.view.memos.Add(words * memoWord)
		g.bytes.Add(words * memoWord)
	}
}
