package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

func (e *schemaEdit) createForeignTable(n *ast.CreateForeignTableStmt) {
	if e.createTable(n.BaseStmt); len(e.edits) == 0 {
		return // IF NOT EXISTS, and it does
	}
	t := e.edits[0]
	t.Remote = &catalog.Remote{Source: n.Servername, Name: t.Name.Object}
	unset := map[string]*string{"table_name": &t.Remote.Name, "version_column": &t.Remote.Version}
	for _, node := range n.Options {
		option := node.GetDefElem()
		setting, known := unset[option.Defname]
		if !known {
			panic(sqlerr.New(sqlerr.FDWInvalidOptionName, `invalid option "%s"`, option.Defname).
				WithHint("A foreign table takes table_name and version_column."))
		} else if setting == nil {
			e.refuse(sqlerr.DuplicateObject, `option "%s" provided more than once`, option.Defname)
		} else if *setting, _ = constantText(option.Arg); *setting == "" {
			e.refuse(sqlerr.InvalidParameterValue, `option "%s" is empty`, option.Defname)
		}
		unset[option.Defname] = nil
	}
}

// checkRemote refuses, whichever statement brought it about, what only a table with its rows here can have.
func (t *tableEdit) checkRemote() {
	e := t.e
	for _, key := range t.ForeignKeys {
		if parent := e.catalog.Tables[key.Parent]; parent.Remote != nil {
			e.refuse(sqlerr.WrongObjectType, `a foreign key cannot refer to foreign table "%s"`, parent.Name.Object)
		}
	}
	if t.Remote == nil {
		return
	}
	if t.emptied && t.old != nil {
		e.refuse(sqlerr.WrongObjectType, `cannot truncate foreign table "%s"`, t.Name.Object)
	} else if !t.hasPrimaryKey() {
		e.refuse(sqlerr.InvalidTableDefinition, `foreign table "%s" needs a primary key`, t.Name.Object)
	}
	e.refuseFeatures(nowhere, []feature{
		{len(t.Indexes) > 1, "an index or UNIQUE on a foreign table"},
		{len(t.Checks) > 0, "CHECK on a foreign table"},
		{len(t.ForeignKeys) > 0, "a foreign key on a foreign table"},
		{slices.ContainsFunc(t.Columns, isComputed), "a default, identity or generated column in a foreign table"},
	})
	if t.Remote.Version != "" {
		c := t.Columns[t.existingColumn(t.Remote.Version)]
		counts := slices.ContainsFunc([]*value.Type{value.Int2, value.Int4, value.Int8, value.Timestamp, value.Timestamptz}, c.Type.Is)
		if !counts || !c.NotNull {
			e.refuse(sqlerr.InvalidTableDefinition, `version column "%s" must be a NOT NULL integer or timestamp`, c.Name)
		}
	}
}

func isComputed(c catalog.Column) bool {
	return c.Default != "" || c.Generated != "" || c.Identity != catalog.NoIdentity
}
