// Package named reads the file of queries and mutations that clients call by name.
//
//	-- query: messages
//	-- param: team
//	-- param: before?
//	-- claim: me = sub
//	SELECT ... WHERE team_id = $team AND user_id = $me;
package named

import (
	"fmt"
	"os"
	"strings"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A File is immutable. A nil one has no definitions.
type File struct {
	Path        string
	Definitions []*Definition // in the file's order
	byName      map[string]*Definition
}

// A Definition is a query, which is one SELECT, or a mutation, whose statements are one transaction.
type Definition struct {
	Name     string
	Line     int
	Mutation bool
	// Public queries need no token.
	Public     bool
	Params     []Param
	Statements []Statement
}

// A Param is given by the client, unless it has a Claim.
type Param struct {
	Name string
	// Claim is the name of a claim of the client's token, or a path of names with dots between.
	Claim string
	// Optional ones are NULL if they are left out.
	Optional bool
}

// A Statement has numbered parameters in place of the named ones.
type Statement struct {
	SQL  string
	Line int
	// Params has the index in the definition's of $1, $2 and so on.
	Params []int
}

// Load reads and parses a file.
func Load(path string) (*File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, string(text))
}

// Find returns nil if there is no such definition.
func (f *File) Find(name string) *Definition {
	if f == nil {
		return nil
	}
	return f.byName[name]
}

// Locate gives a statement's error the file and line that it points at.
func (f *File) Locate(d *Definition, s Statement, err error) error {
	sql := []rune(s.SQL)
	before := sql[:min(max(sqlerr.From(err).Position-1, 0), len(sql))]
	return fmt.Errorf("%s:%d: %s: %w", f.Path, s.Line+strings.Count(string(before), "\n"), d.Name, err)
}
