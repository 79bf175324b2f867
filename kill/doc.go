// Package kill names running work and stops it.
//
// The ids and the Registry serve the server and are not a supported API.
package kill
