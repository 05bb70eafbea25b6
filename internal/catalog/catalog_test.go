package catalog

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/value"
)

// sample sets every stored field.
func sample() *Catalog {
	c := New()
	c.NextID, c.Schemas["shop"] = 20100, 20000
	mood := NewEnum(20001, 20002, Name{"shop", "mood"}, []value.Label{{Name: "sad", Order: 1}, {Name: "ok", Order: 1.5}})
	c.Enums[mood.ID] = mood
	c.Sequences[20003] = &Sequence{
		ID: 20003, Name: Name{"shop", "people_id_seq"}, Type: value.Int8, Start: 5, Increment: 2,
		Min: -1 << 63, Max: 1<<63 - 1, Cycle: true, OwnerTable: 20010, OwnerColumn: "id",
	}
	people := &Table{
		ID: 20010, Name: Name{"shop", "people"},
		Columns: []Column{
			{Name: "id", Type: value.Int8, NotNull: true, Default: "nextval('shop.people_id_seq')", Identity: IdentityAlways},
			{Name: "name", Type: value.Varchar.WithModifier(14), Generated: "id"},
			{Name: "mood", Type: mood.Type},
			{Name: "moods", Type: value.ArrayOf(mood.Type)},
		},
		Indexes: []*Index{{
			ID: 20011, Name: "people_pkey", Key: []value.KeyPart{{Type: value.Int8}}, Declared: 1, Unique: true, Constraint: true,
		}},
		Checks: []Check{{Name: "positive", SQL: "id > 0"}},
	}
	byMood := people.NewIndex(20012, "by_mood", []value.KeyPart{{Column: 2, Type: mood.Type, Desc: true, NullsFirst: true}})
	byMood.NullsEqual, byMood.Automatic, byMood.Building = true, true, true
	people.Indexes = append(people.Indexes, byMood)
	c.Tables[people.ID] = people
	c.Tables[20020] = &Table{
		ID: 20020, Name: Name{"public", "visits"},
		Columns: []Column{{Name: "who", Type: value.Int4}, {Name: "ctid", Type: value.Int8, NotNull: true, Hidden: true}},
		Indexes: []*Index{{ID: 20021, Key: []value.KeyPart{{Column: 1, Type: value.Int8}}, Declared: 1, Unique: true}},
		ForeignKeys: []ForeignKey{{
			Name: "visits_who_fkey", Columns: []int{0}, Parent: people.ID, ParentColumns: []int{0},
			OnDelete: Cascade, OnUpdate: SetNull, MatchFull: true, Deferrable: true, InitiallyDeferred: true,
		}},
	}
	c.Views[20030] = &View{
		ID: 20030, Name: Name{"public", "seen"}, SQL: "SELECT to_json(v) FROM v", Columns: []string{"to_json"},
		Materialized: true, Uses: []ID{20020},
		Sources: []Source{{
			Written: Name{"public", "v"}, Bare: true, ID: 20020, WholeRow: true,
			Columns: []SourceColumn{{Written: "person", Current: "who", Used: true}},
		}},
	}
	return c
}

// The golden file is what the first release wrote. Never regenerate it: add another for a new format.
func TestStoredForm(t *testing.T) {
	golden, err := os.ReadFile("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	var want bytes.Buffer
	if err := json.Compact(&want, golden); err != nil {
		t.Fatal(err)
	}
	if got := sample().Marshal(); !bytes.Equal(got, want.Bytes()) {
		t.Errorf("wrote %s", got)
	}
	c, err := Unmarshal(golden)
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Marshal(); !bytes.Equal(got, want.Bytes()) {
		t.Errorf("read %s", got)
	}
	if !reflect.DeepEqual(c.Views, sample().Views) {
		t.Errorf("read the view as %+v", c.Views[20030])
	}
	if _, index := c.Index(Name{"shop", "by_mood"}); len(index.Key[0].Type.Labels) != 2 {
		t.Errorf("the key has type %v", index.Key[0].Type)
	}
}

func TestUnmarshalRefusesDamage(t *testing.T) {
	for from, to := range map[string]string{
		`"format":1`: `"format":2`, `"type":23`: `"type":1`, `"column":2`: `"column":9`, `"parent":20010`: `"parent":7`,
		`"declared":1`: `"declared":5`, `"parent_columns":[0]`: `"parent_columns":[-1]`, `"indexes"`: `"lost"`, `{`: `[`,
	} {
		if _, err := Unmarshal([]byte(strings.Replace(string(sample().Marshal()), from, to, 1))); err == nil {
			t.Errorf("read a catalog with %s", to)
		}
	}
}

func TestLookups(t *testing.T) {
	for _, c := range []*Catalog{sample(), sample().Seal()} {
		people := c.Table(Name{"shop", "people"})
		if people == nil || c.View(Name{"public", "seen"}) == nil || c.Enum(Name{"shop", "mood"}) == nil ||
			c.Sequence(Name{"shop", "people_id_seq"}) == nil {
			t.Fatal("an object is missing")
		}
		if c.Table(Name{"public", "people"}) != nil || c.Table(Name{"public", "seen"}) != nil || c.Relation(Name{"public", ""}) != 0 {
			t.Error("found what is not there")
		}
		if table, index := c.Index(Name{"shop", "people_pkey"}); table != people || index != people.Primary() {
			t.Errorf("found index %v of %v", index, table)
		}
		if r := c.Referrers(people.ID); len(r) != 1 || r[0].Table.Name.Object != "visits" || r[0].Key.Parent != people.ID {
			t.Errorf("referrers are %v", r)
		}
		edited := c.Clone()
		delete(edited.Tables, 20020)
		if len(edited.Referrers(people.ID)) != 0 || edited.Relation(Name{"public", "visits"}) != 0 {
			t.Error("a clone answers for its original")
		}
	}
}

func TestFreeName(t *testing.T) {
	long := strings.Repeat("é", 40)
	for base, want := range map[string]string{
		"other": "other", "people": "people1", "people_pkey": "people_pkey1",
		long: long[:62], long + "_idx": long[:58] + "_idx",
	} {
		if got := sample().FreeName("shop", base); got != want {
			t.Errorf("FreeName(%q) = %q, want %q", base, got, want)
		}
	}
}
