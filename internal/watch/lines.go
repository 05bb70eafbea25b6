package watch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errOutput = errors.New("cannot write the result")

// lines appends each change as lines of values between tabs, for a pipe or a file.
type lines struct {
	out *bufio.Writer
	log io.Writer
}

func (l *lines) changed(r *result, edits []edit) error {
	switch r.kind {
	case "error":
		fmt.Fprintf(l.out, "# version %d: error: %v\n", r.version, r.failure)
	case "reset":
		fmt.Fprintf(l.out, "# version %d: %s\n#\trow\t%s\n", r.version, count(len(r.rows)), strings.Join(r.names(), "\t"))
		for i, row := range r.rows {
			l.print("=", i, row.cells)
		}
	case "patch":
		fmt.Fprintf(l.out, "# version %d: %s\n", r.version, count(len(r.rows)))
		for _, e := range edits {
			l.print(e.mark, e.index, e.cells)
		}
	}
	if err := l.out.Flush(); err != nil {
		return fmt.Errorf("%w: %w", errOutput, err)
	}
	return nil
}

func (l *lines) print(m mark, index int, values cells) {
	fmt.Fprintf(l.out, "%s\t%d\t%s\n", m, index+1, strings.Join(values.texts(`\N`), "\t"))
}

func (l *lines) note(text string) {
	if text == "" {
		text = "connected again"
	}
	fmt.Fprintln(l.log, "freshet:", text)
}

func (l *lines) close() {}

func count(rows int) string {
	if rows == 1 {
		return "1 row"
	}
	return fmt.Sprint(rows, " rows")
}
