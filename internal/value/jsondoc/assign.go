package jsondoc

// Assign returns doc after the assignment doc[path[0]][path[1]]... = v. Unlike an Edit it makes whatever is
// missing on the way: an array where the step is an integer, padded with nulls, and otherwise an object.
func Assign(doc Binary, path []string, v Binary) (Binary, error) {
	if len(path) > MaxDepth {
		return "", errTooDeep
	}
	return Edit{Path: path, Value: v}.assign(doc, 0)
}

// assign takes "" for a part that is missing.
func (e Edit) assign(doc Binary, level int) (Binary, error) {
	if level == len(e.Path) {
		return e.Value, nil
	}
	step := e.Path[level]
	i, isIndex := parseIndex(step)
	switch {
	case doc == "" && isIndex:
		return e.assignElement(EmptyArray, max(i, 0), level)
	case doc == "":
		doc = EmptyObject
	case doc.Kind().IsScalar():
		return "", invalid("cannot replace existing key")
	case doc.Kind() == Array && !isIndex:
		return "", e.notAnIndex(level)
	case doc.Kind() == Array:
		return e.assignElement(doc, i, level)
	}
	member, _ := doc.Field(step)
	member, err := e.assign(member, level+1)
	if err != nil {
		return "", err
	}
	return doc.with(step, member)
}

func (e Edit) assignElement(doc Binary, i, level int) (Binary, error) {
	switch {
	case i < -doc.Len():
		return "", invalid("path element at position %d is out of range: %d", level+1, i)
	case i < 0:
		i += doc.Len()
	case i > MaxSize:
		return "", errTooLarge
	}
	element, _ := Index(doc, i)
	element, err := e.assign(element, level+1)
	if err != nil {
		return "", err
	}
	if i <= doc.Len() {
		return doc.splice(i, 1, element)
	}
	var array ArrayBuilder
	for old := range doc.Elements() {
		array.Add(old)
	}
	for range i - doc.Len() {
		array.Add(NullBinary)
	}
	array.Add(element)
	return array.Build()
}
