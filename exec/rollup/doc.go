// Package rollup stores the summaries from which queries are answered. It serves the server and is not a supported API.
//
// A summary has, for each bucket and group of a continuous query, the states of its aggregates over the whole source as that was at one
// moment. It owes nothing to the query's target, schedule or policy. A reader adds the rows that the change log has gained since, and reads
// from the table the buckets in which any other change lies. The summary is brought up to date by just that reading.
package rollup
