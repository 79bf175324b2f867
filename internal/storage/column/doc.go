// Package column packs keys and rows by column, bit for bit. It serves the server and is not a supported API.
//
//	key, value --Shape--> Builder --Encode--> bytes for each column --Parse--> Column --Block, Reader--> key, value
//
// Every column comes down to sequences of integers: a double is a decimal's digits where it can be, a text is its place in
// a dictionary, and NULLs are a sequence of their own. A sequence takes whichever encoding is the smallest for it:
//
//	lines       stretches that rise by one step: constants, runs, counters, regular times
//	frames      128 values at a time, in as few bits as they need above their least, or as their differences do
//	dictionary  the distinct values, and a sequence of places among those
//	squeezed    differences from the value some rows before, byte by byte through zstd
//
// A parsed column stays packed, and gives any row without those before it. Only a squeezed one is unpacked, into frames.
// Parsing checks every size, so that no bytes can make a reader panic. Checksums are for whoever stores them.
package column
