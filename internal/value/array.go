package value

// ArrayElements returns the elements of an array, of however many dimensions, in storage order.
//
// An array is a packed row: the number of dimensions, the lower bound and length of each, and the elements.
func ArrayElements(array Value) Packed {
	dimensions, rest := Packed(array.Str()).Next()
	for range 2 * dimensions.Int() {
		_, rest = rest.Next()
	}
	return rest
}
