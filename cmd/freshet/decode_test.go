package main

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestSettingsAreDecodedOrRefusedByPath(t *testing.T) {
	type part struct {
		Wait  time.Duration `json:"wait"`
		Size  byteSize      `json:"size"`
		Count int           `json:"count"`
	}
	for text, want := range map[string]string{
		`{"named": {"a": {"wait": "2s", "size": "1KiB"}}, "list": [{"size": 7, "count": 3}]}`: "{map[a:{2s 1024 0}] [{0s 7 3}]}",

		`{"named": {"a": {"Wait": "2s"}}}`: "unknown field named.a.Wait: want one of count, size, wait",
		`{"named": {"a": {}, "a": {}}}`:    "named.a is given twice",
		`{"list": [{}, {"wait": 5}]}`:      "list[1].wait: invalid value 5: want a time",
		`{"list": [{"count": 1.5}]}`:       "list[0].count: invalid value 1.5: want a whole number",
		`{"named": []}`:                    "named: invalid value []: want an object",
		`[]`:                               "the file: invalid value []",
		`null`:                             "the file: invalid value null: want an object",
		`{"named": {"": {}}}`:              "named has a member with no name",
		"{}\n{}":                           "line 2",
		"":                                 "line 1",
	} {
		var file struct {
			Named map[string]part `json:"named"`
			List  []part          `json:"list"`
		}
		err := decodeSettings([]byte(text), &file)
		if got := fmt.Sprint(err, file); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}
