// Testreport prints the output of go test -json as plain go test would, and fails if any test failed or was skipped.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// An event is one line of go test -json.
type event struct{ Action, Package, Test, Output string }

func main() {
	if err := report(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}

func report(events io.Reader, out io.Writer) error {
	held := map[string][]event{} // by package, the output of tests that have not passed
	var passed, failed, skipped int
	for decoder := json.NewDecoder(events); ; {
		var e event
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		switch {
		case e.Action == "build-output":
			fmt.Fprint(out, e.Output)
		case e.Action == "output" && e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "=== "):
			held[e.Package] = append(held[e.Package], e)
		case e.Action == "pass" && e.Test != "":
			held[e.Package] = without(held[e.Package], e.Test)
			passed++
		case e.Action == "skip" && e.Test != "":
			skipped++
		case e.Action == "fail":
			failed++
		}
		if e.Test == "" && (e.Action == "pass" || e.Action == "fail" || e.Action == "skip") {
			for _, line := range held[e.Package] {
				fmt.Fprint(out, line.Output)
			}
			delete(held, e.Package)
		}
	}
	if failed > 0 || skipped > 0 || passed == 0 {
		return fmt.Errorf("%d passed, %d failed, %d skipped", passed, failed, skipped)
	}
	fmt.Fprintf(out, "%d tests passed, none skipped\n", passed)
	return nil
}

func without(lines []event, test string) []event {
	return slices.DeleteFunc(lines, func(e event) bool { return e.Test == test })
}
