package sqlgen

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/value"
)

// A Script is a history as text. Each step starts a line with its action, and indented lines continue it:
//
//	# A comment.
//	commit CREATE TABLE t (id int PRIMARY KEY, a int);
//	  INSERT INTO t VALUES (1, 2)
//	watch SELECT id FROM t WHERE a = $1
//	key ["2"]
//	key [null]
//	evict
//
// It has no expected results: whoever runs it has a judge.
type Script []Step

// An Action is what a step does.
type Action string

// The actions.
const (
	Commit         Action = "commit"          // runs statements as one transaction, which may fail
	Watch          Action = "watch"           // checks a query now and after each later step
	WatchInOrder   Action = "watch-in-order"  // checks the order of its rows too
	WatchAmbiguous Action = "watch-ambiguous" // says that it has several right answers, as a LIMIT among ties does
	Evict          Action = "evict"           // drops all entries that are not in use
)

// Watches reports whether the action is any kind of Watch.
func (a Action) Watches() bool { return a == Watch || a == WatchInOrder || a == WatchAmbiguous }

// A Step is one action of a script.
type Step struct {
	Action Action
	SQL    string
	// Keys has the lists of parameters to watch a query with, as text or nil for NULL.
	Keys [][]*string
}

// EachKey returns the keys, of which a query with no parameters has one.
func (s Step) EachKey() [][]*string {
	if len(s.Keys) == 0 {
		return [][]*string{nil}
	}
	return s.Keys
}

func (s Script) String() string {
	var b strings.Builder
	for _, step := range s {
		fmt.Fprintln(&b, strings.TrimSpace(string(step.Action)+" "+strings.ReplaceAll(step.SQL, "\n", "\n  ")))
		for _, key := range step.Keys {
			text, _ := json.Marshal(key) // strings always can be
			fmt.Fprintf(&b, "key %s\n", text)
		}
	}
	return b.String()
}

// Parse reads what Script.String writes.
func Parse(text string) (script Script, err error) {
	for i, line := range strings.Split(text, "\n") {
		word, rest, _ := strings.Cut(line, " ")
		switch action, last := Action(word), len(script)-1; {
		case strings.TrimSpace(line) == "" || word == "#":
		case action == Commit || action.Watches() || action == Evict:
			script = append(script, Step{Action: action, SQL: rest})
		case word == "" && last >= 0:
			script[last].SQL += "\n" + strings.TrimPrefix(rest, " ")
		case word == "key" && last >= 0:
			var key []*string
			if err := json.Unmarshal([]byte(rest), &key); err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			script[last].Keys = append(script[last].Keys, key)
		default:
			return nil, fmt.Errorf("line %d: %q cannot start a step", i+1, word)
		}
	}
	return script, nil
}

// ReadAll parses every file of a directory, and returns the scripts by name.
func ReadAll(dir fs.FS) (map[string]Script, error) {
	files, err := fs.ReadDir(dir, ".")
	if err != nil {
		return nil, err
	}
	scripts := map[string]Script{}
	for _, f := range files {
		text, err := fs.ReadFile(dir, f.Name())
		if err == nil {
			scripts[f.Name()], err = Parse(string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name(), err)
		}
	}
	return scripts, nil
}

// Values reads a key as parameters of the given types.
func Values(key []*string, types []*value.Type) (row value.Row, err error) {
	if len(key) != len(types) {
		return nil, fmt.Errorf("a key has %d values for %d parameters", len(key), len(types))
	}
	row = make(value.Row, len(key))
	for i, text := range key {
		if text == nil {
			continue
		}
		if row[i], err = types[i].ParseText(*text, time.UTC); err != nil {
			return nil, err
		}
	}
	return row, nil
}
