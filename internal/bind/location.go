package bind

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

// location returns the byte offset at which an expression starts, or nowhere.
func location(node *ast.Node) int32 {
	leftmost := nowhere
	for node != nil {
		var at int32
		if at, node = start(node); at >= 0 && (leftmost < 0 || at < leftmost) {
			leftmost = at
		}
	}
	return leftmost
}

// start returns a node's own location, and the operand that may stand before it.
func start(node *ast.Node) (int32, *ast.Node) {
	switch n := node.Node.(type) {
	case *ast.Node_ColumnRef:
		return n.ColumnRef.Location, nil
	case *ast.Node_AConst:
		return n.AConst.Location, nil
	case *ast.Node_ParamRef:
		return n.ParamRef.Location, nil
	case *ast.Node_AExpr:
		return n.AExpr.Location, n.AExpr.Lexpr
	case *ast.Node_BoolExpr:
		return n.BoolExpr.Location, n.BoolExpr.Args[0]
	case *ast.Node_TypeCast:
		if n.TypeCast.Arg.GetAConst().GetSval() != nil {
			return nowhere, n.TypeCast.Arg
		}
		return n.TypeCast.Location, n.TypeCast.Arg
	case *ast.Node_FuncCall:
		if args := n.FuncCall.Args; len(args) > 0 {
			return n.FuncCall.Location, args[len(args)-1] // x AT TIME ZONE z is timezone(z, x)
		}
		return n.FuncCall.Location, nil
	case *ast.Node_SubLink:
		return n.SubLink.Location, n.SubLink.Testexpr
	case *ast.Node_NullTest:
		return n.NullTest.Location, n.NullTest.Arg
	case *ast.Node_BooleanTest:
		return n.BooleanTest.Location, n.BooleanTest.Arg
	case *ast.Node_AIndirection:
		return nowhere, n.AIndirection.Arg
	case *ast.Node_CollateClause:
		return nowhere, n.CollateClause.Arg
	case *ast.Node_SortBy:
		return nowhere, n.SortBy.Node
	}
	// Every other kind of node starts at its location, if it has one.
	message := node.ProtoReflect()
	field := message.WhichOneof(message.Descriptor().Oneofs().Get(0))
	if n, ok := message.Get(field).Message().Interface().(interface{ GetLocation() int32 }); ok {
		return n.GetLocation(), nil
	}
	return nowhere, nil
}

// outputName returns the name that PostgreSQL gives an output with no label.
func (b *binder) outputName(n *ast.Node) string {
	if name, _ := b.suggestedName(n); name != "" {
		return name
	}
	return "?column?"
}

// suggestedName returns a name, if any, and whether an enclosing cast or CASE keeps it.
func (b *binder) suggestedName(node *ast.Node) (name string, firm bool) {
	switch n := node.GetNode().(type) {
	case *ast.Node_ColumnRef:
		name = lastName(n.ColumnRef.Fields)
	case *ast.Node_AIndirection:
		if name = lastName(n.AIndirection.Indirection); name == "" {
			return b.suggestedName(n.AIndirection.Arg)
		}
	case *ast.Node_FuncCall:
		name = lastName(n.FuncCall.Funcname)
	case *ast.Node_AExpr:
		if n.AExpr.Kind == ast.A_Expr_Kind_AEXPR_NULLIF {
			name = "nullif"
		}
	case *ast.Node_TypeCast:
		if name, firm = b.suggestedName(n.TypeCast.Arg); !firm {
			return lastName(n.TypeCast.TypeName.Names), false
		}
	case *ast.Node_CaseExpr:
		if name, firm = b.suggestedName(n.CaseExpr.Defresult); !firm {
			return "case", false
		}
	case *ast.Node_CollateClause:
		return b.suggestedName(n.CollateClause.Arg)
	case *ast.Node_SubLink:
		name = b.subqueryNames[n.SubLink]
	case *ast.Node_AArrayExpr:
		name = "array"
	case *ast.Node_RowExpr:
		name = "row"
	case *ast.Node_GroupingFunc:
		name = "grouping"
	case *ast.Node_CoalesceExpr:
		name = "coalesce"
	case *ast.Node_MinMaxExpr:
		name = strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_"))
	case *ast.Node_SqlvalueFunction:
		name = strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.SqlvalueFunction.Op.String(), "SVFOP_"), "_N"))
	}
	return name, name != ""
}

// lastName returns the last of the nodes that is a name.
func lastName(nodes []*ast.Node) (name string) {
	for _, n := range nodes {
		if s := n.GetString_(); s != nil {
			name = s.Sval
		}
	}
	return name
}
