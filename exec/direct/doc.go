// Package direct runs the commonest statements without parsing or planning them each time:
// reads and changes of a few rows that an index finds, and inserts of constants.
//
// A statement is split into its Shape and its constants. The engine checks a shape
// once, and says what its columns are; a Plan then serves it for any constants. A plan
// declines whatever is out of the ordinary before it writes or sends anything, and
// the general path takes over, so that alone has to know SQL's corners and its errors.
//
// Parsing and planning cost ten times what a point read does. A session keeps a plan for each shape that it has seen
// twice, until the schema or the grants change.
//
// It serves the server and is not a supported API.
package direct
