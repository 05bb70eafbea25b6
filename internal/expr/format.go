package expr

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/freshetdb/freshet/internal/value"
)

var infix = map[Op]string{
	And: "AND", Or: "OR", Eq: "=", Ne: "<>", Lt: "<", Le: "<=", Gt: ">", Ge: ">=", NotDistinct: "IS NOT DISTINCT FROM",
}

// String returns e as SQL, with columns by number.
func (e *Expr) String() string { return e.Format(nil) }

// Format returns e as SQL for people to read. Name, if not nil, names columns and parameters.
func (e *Expr) Format(name func(*Expr) string) string {
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.Format(name)
	}
	switch e.Op {
	case Const:
		return formatConst(e)
	case Column, Param, Subquery:
		if name != nil {
			return name(e)
		} else if e.Op == Param {
			return fmt.Sprint("$", e.Index+1)
		}
		return fmt.Sprint("#", e.Index)
	case Call:
		if len(args) == 2 && !unicode.IsLetter(rune(e.Func.Name[0])) {
			return "(" + args[0] + " " + e.Func.Name + " " + args[1] + ")"
		}
		return e.Func.Name + "(" + strings.Join(args, ", ") + ")"
	case Not:
		return "NOT " + args[0]
	case IsNull:
		return "(" + args[0] + " IS NULL)"
	case IsTrue:
		return "(" + args[0] + " IS TRUE)"
	case In:
		return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
	case InArray:
		return "(" + args[0] + " = ANY (" + args[1] + "))"
	case Case:
		text := "CASE"
		for ; len(args) > 1; args = args[2:] {
			text += " WHEN " + args[0] + " THEN " + args[1]
		}
		return text + " ELSE " + args[0] + " END"
	case Coalesce:
		return "COALESCE(" + strings.Join(args, ", ") + ")"
	default:
		return "(" + strings.Join(args, " "+infix[e.Op]+" ") + ")"
	}
}

func formatConst(e *Expr) string {
	text := e.Type.Text(e.Value, time.UTC)
	switch {
	case e.Value.IsNull() || e.Type.Category == value.CategoryNumeric:
		return text
	case e.Type.Is(value.Bool):
		return fmt.Sprint(e.Value.Bool())
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
