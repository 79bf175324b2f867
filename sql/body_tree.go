package sql

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // the parser's only literals outside TiDB itself
)

// readTree has the TiDB parser read the body without INTO, time() and FILL.
func (r *bodyReader) readTree() error {
	plain := r.plainTokens()
	for i, t := range plain {
		if t.Is("TIME") && plain.at(i+1).Is("(") && plain.at(i+2).IsDuration() {
			return refusal("time() may stand only in GROUP BY, as each bucket's start goes to the target's time column by itself; leave it out here")
		}
	}
	tree, err := r.parseTree(plain)
	if err != nil {
		return err
	}
	if tree.From == nil {
		return errNoSource
	}
	r.from, r.where, r.having = r.after(fromClause), r.after(whereClause), r.after(havingClause)
	if err := r.readSource(tree.From.TableRefs); err != nil {
		return err
	}
	whole := surveyOf(tree)
	if whole.err != nil {
		return whole.err
	}
	r.Aggregates, r.Steps = r.Aggregates || whole.aggregates, whole.steps
	if r.Windows = whole.windows; r.Windows && !r.Aggregates && r.inner == nil {
		return refusal("a window function sees the groups of one bucket, so it needs buckets; write GROUP BY time(1h), or apply it when reading the target")
	}
	r.readTables(whole.tables)
	r.readMentions(tree, whole)
	if err := r.readConditions(tree); err != nil {
		return err
	}
	return r.readItems(tree.Fields.Fields)
}

func (r *bodyReader) plainTokens() span {
	from := r.clauses[fromClause]
	if r.inner != nil { // its alias stands for it
		from = slices.Concat(from[:1], r.afterInner)
	}
	plain := slices.Concat(r.clauses[selectClause], from, r.clauses[whereClause])
	for i, key := range r.keys {
		if i == 0 {
			plain = append(plain, r.clauses[groupClause][:2]...)
		} else {
			plain = append(plain, Token{Kind: Symbol, Start: key[0].Start, Text: ","})
		}
		plain = append(plain, key...)
	}
	return append(plain, r.clauses[havingClause]...)
}

func (r *bodyReader) parseTree(tokens span) (tree *ast.SelectStmt, err error) {
	var text strings.Builder
	ends := make([]int, len(tokens))
	for i := range tokens {
		if tokens.spaced(i) {
			text.WriteByte(' ')
		}
		text.WriteString(r.standIn(tokens, i))
		ends[i] = text.Len()
	}
	defer func() {
		if cause := recover(); cause != nil { // as its literals do on what they do not support
			tree, err = nil, syntaxError(r.text, tokens[0], fmt.Sprintf("the SELECT cannot be read: %v", cause))
		}
	}()
	parser := tidb.New()
	parser.SetSQLMode(mysql.ModeIgnoreSpace)
	statement, err := parser.ParseOneStmt(text.String(), "", "")
	if err != nil {
		return nil, r.locate(err, text.Len(), tokens, ends)
	}
	tree, ok := statement.(*ast.SelectStmt)
	if !ok {
		return nil, syntaxError(r.text, tokens[0], "expected one SELECT")
	}
	return tree, nil
}

// standIn returns the text that the TiDB parser gets for token i.
func (r *bodyReader) standIn(tokens span, i int) string {
	// The parser panics on a decimal of about 80 digits, and takes a keyword
	// after "1." for a name.
	const longestNumber = 60
	switch t := tokens[i]; {
	case t.Kind == Number && !isHexOrBits(t.Text) && (len(t.Text) > longestNumber || strings.HasSuffix(t.Text, ".")):
		return "0.0"
	case t.Is("ASOF") && tokens.at(i+1).isAny("JOIN", "LEFT", "INNER") && !tokens.at(i-1).isAny("AS", "FROM", "JOIN", ","):
		return ""
	case t.Kind == Word && tokens.at(i+1).Is("(") && ownAggregates[strings.ToUpper(t.Text)] != "":
		return ownAggregates[strings.ToUpper(t.Text)]
	case t.Kind == Word && tokens.callsByTime(i): // keywords there, and no functions
		return QuoteName(t.Text)
	case len(t.Text) == 2 && isQuote(t.Text[0]) && endsItem(tokens.at(i+1)) && !tokens.at(i-1).isAny("x", "b"):
		return "' '" // its tree cannot tell an empty alias from none
	default:
		return r.mode.canonical(t)
	}
}

// ownAggregates has, for each of ours, one with as many arguments that the TiDB parser knows.
var ownAggregates = map[string]string{
	"PERCENTILE": "JSON_OBJECTAGG", "APPROX_PERCENTILE": "JSON_OBJECTAGG", "MEDIAN": "MAX", "APPROX_COUNT_DISTINCT": "MAX",
	"QUANTILE_SKETCH": "MAX", "DISTINCT_SKETCH": "MAX", "SKETCH_MERGE": "MAX",
}

// IsOwnAggregate reports whether a name is that of an aggregate for time series.
func IsOwnAggregate(name string) bool {
	return ownAggregates[strings.ToUpper(name)] != "" || isStepping(name)
}

func endsItem(next Token) bool { return next.isAny(",", "FROM") }

// tidbSyntaxError quotes the text that was left unread, or its start and its length.
var tidbSyntaxError = regexp.MustCompile(`(?s)^line \d+ column \d+ near "(.*)".*?(?:\(total length (\d+)\))?$`)

// locate restates an error of the TiDB parser in terms of the user's text. The
// parser was given size bytes, in which the tokens end at ends.
func (r *bodyReader) locate(err error, size int, tokens span, ends []int) error {
	match := tidbSyntaxError.FindStringSubmatch(err.Error())
	if match == nil {
		_, reason, _ := strings.Cut(err.Error(), "]") // after its own error number
		return syntaxError(r.text, tokens[0], cmp.Or(reason, err.Error()))
	}
	unread, _ := strconv.Atoi(match[2])
	i, _ := slices.BinarySearch(ends, size-max(unread, len(match[1]))+1)
	if i == len(tokens) {
		return syntaxError(r.text, r.end, "expected the rest of the SELECT")
	}
	return syntaxError(r.text, tokens[i], "expected what MySQL allows at this point of a SELECT")
}

func (r *bodyReader) readSource(from ast.ResultSetNode) error {
	switch node := from.(type) {
	case *ast.Join:
		r.joins = r.joins || node.Right != nil
		return r.readSource(node.Left)
	case *ast.TableSource:
		r.SourceAlias = node.AsName.O
		return r.readSource(node.Source)
	case *ast.TableName:
		r.Source = Name{node.Schema.O, node.Name.O}
		return nil
	default:
		return refusal("the first table in FROM is the source, whose time column bounds each window, so it must be a table, or one SELECT in parentheses that groups such a table")
	}
}

func (r *bodyReader) readTables(tables []*ast.TableName) {
	r.Tables = []Name{r.Source}
	seen := map[Name]bool{r.Source: true}
	for _, node := range tables {
		if table := (Name{node.Schema.O, node.Name.O}); !seen[table] {
			r.Tables, seen[table] = append(r.Tables, table), true
		}
	}
}

func (r *bodyReader) readConditions(tree *ast.SelectStmt) error {
	where := surveyOf(tree.Where)
	r.whereColumns = where.columns
	if where.aggregates || surveyOf(tree.From).aggregates {
		return refusal("WHERE and ON see single rows, so they cannot have an aggregate function; write that condition in HAVING")
	}
	return nil
}
