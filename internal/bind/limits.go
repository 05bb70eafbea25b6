package bind

// Limits on SQL text. Past those on size the error is 54000, and past those on complexity 54001.
const (
	// MaxStatementSize bounds the bytes of one call to Parse.
	MaxStatementSize = 16 << 20
	// MaxTokens bounds its words, literals and punctuation, and with them the memory of the parse tree.
	MaxTokens = 4 << 20
	// MaxNesting bounds the parentheses, brackets and CASEs that are open at once.
	MaxNesting = 1000
	// MaxDepth bounds the height of the tree, in tokens. Chains such as a + b + c add to it, as do joins and
	// set operations; lists, AND and OR do not.
	MaxDepth = 10_000
	// MaxTables bounds the FROM items of a statement, with its views and CTEs expanded.
	MaxTables = 1000
	// MaxColumns bounds the columns of a result or a row (54011).
	MaxColumns = 1664
	// MaxParams bounds the number of a parameter.
	MaxParams = 65535
	// MaxExpansion bounds the expressions and columns that views, CTEs and * add to those in the text.
	MaxExpansion = 500_000
)
