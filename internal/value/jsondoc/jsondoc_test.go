package jsondoc

import (
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

func TestStoredForm(t *testing.T) {
	for text, want := range map[string]Binary{
		"null": NullBinary, "[]": EmptyArray, "{}": EmptyObject, "true": newNode(Boolean, "t"),
		`{"bb": [1e1], "c": null, "c": ""}`: "\x75\x02\x02" + "\x09c\x01" + "\x11bb\x2c\x01\x01\x1210",
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%s is stored as %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestNothingNestsBeyondTheLimit(t *testing.T) {
	text := strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth)
	deepest, err := Parse(text)
	if err != nil || deepest.Plain() != text {
		t.Fatalf("the deepest document: %v", err)
	}
	_, parseErr := Parse("[" + text + "]")
	_, editErr := Edit{Action: Set, Path: []string{"a"}, Value: deepest}.Apply(EmptyObject)
	_, assignErr := Assign(EmptyObject, make([]string, MaxDepth+1), NullBinary)
	for i, err := range []error{Validate("[" + text + "]"), parseErr, editErr, assignErr} {
		if !sqlerr.Is(err, sqlerr.StatementTooComplex) {
			t.Errorf("case %d: %v", i, err)
		}
	}
}
