package sql

import (
	"slices"
	"strings"
)

// maxDepth bounds the nesting of a body's expressions.
const maxDepth = 500

// clause is a part of a body. They come in this order.
type clause int

const (
	selectClause clause = iota
	intoClause
	fromClause
	whereClause
	groupClause
	havingClause
	fillClause
	clauseCount
)

var clauseKeywords = [clauseCount]string{"SELECT", "INTO", "FROM", "WHERE", "GROUP BY", "HAVING", "FILL"}

// bodyReader fills in a Body.
type bodyReader struct {
	*Body
	text    string            // that the tokens' offsets refer to
	end     Token             // the one after the body
	clauses [clauseCount]span // with their keywords; nil if left out
	keys    []span            // of GROUP BY, without time()
	joins   bool
	isInner bool
}

func (r *bodyReader) read(tokens span) error {
	steps := []func(span) error{r.checkStart, r.checkTokens, r.splitClauses}
	for _, step := range steps {
		if err := step(tokens); err != nil {
			return err
		}
	}
	r.Text = excerpt(r.text, tokens[0], tokens.last())
	r.written = written{r.text, tokens, r.clauses}
	for _, step := range []func() error{r.readInto, r.readInner, r.readGroupBy, r.readFill, r.readTree, r.readKeys, r.adoptInner, r.checkItems} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (r *bodyReader) checkStart(tokens span) error {
	switch first := tokens.at(0); {
	case first.Is("SELECT"):
		return nil
	case first.Is("WITH"):
		return errWith
	case first.Kind == EOF:
		return syntaxError(r.text, r.end, "expected SELECT")
	default:
		return syntaxError(r.text, first, "expected SELECT")
	}
}

var (
	errWith    = refusal("a continuous query cannot have WITH; join a derived table or a view instead")
	errLocking = refusal("a continuous query reads a snapshot and takes no locks; leave out FOR UPDATE, FOR SHARE or LOCK IN SHARE MODE")
	errTooDeep = refusal("a continuous query may nest at most %d levels deep; write a long chain of ORs as IN", maxDepth)
)

// checkTokens refuses what may appear nowhere, not even in a subquery.
func (r *bodyReader) checkTokens(tokens span) error {
	depth := 0
	for i, t := range tokens {
		switch next := tokens.at(i + 1); {
		case t.Kind == Placeholder, t.Kind == Variable, t.Kind == SystemVariable:
			return refusal("a continuous query runs long after this session, so it cannot use %.64s; write the value itself, or read it from a table", t.Text)
		case t.Is("FOR") && next.isAny("UPDATE", "SHARE"), t.Is("LOCK") && next.Is("IN"):
			return errLocking
		case t.Is("WINDOW") && !next.Is("."), t.Is("OVER") && !next.isAny("(", "."):
			return refusal("a continuous query cannot name its windows; write each out, as in OVER (ORDER BY x)")
		case t.Is("("):
			if depth++; depth > maxDepth {
				return errTooDeep
			}
		case t.Is(")"):
			if depth--; depth < 0 {
				return syntaxError(r.text, t, "this parenthesis closes nothing")
			}
		}
	}
	if depth > 0 {
		return syntaxError(r.text, r.end, "expected )")
	}
	return nil
}

func (r *bodyReader) splitClauses(tokens span) error {
	current, start := selectClause, 0
	for i := range tokens.outermost() {
		if tokens.at(i-1).isAny(".", "FOR") { // a name, or an index hint FOR GROUP BY
			continue
		}
		if err := checkOutermost(tokens[i], tokens.at(i+1)); err != nil {
			return err
		}
		next, found := clauseAt(tokens[i], tokens.at(i+1))
		if !found || i == 0 {
			continue
		}
		if next <= current {
			return syntaxError(r.text, tokens[i], "the clauses come once each, in the order "+strings.Join(clauseKeywords[:], ", "))
		}
		r.clauses[current] = tokens[start:i]
		current, start = next, i
	}
	r.clauses[current] = tokens[start:]
	return nil
}

func clauseAt(t, next Token) (clause, bool) {
	if t.Is("GROUP") {
		return groupClause, next.Is("BY")
	}
	i := slices.IndexFunc(clauseKeywords[:], t.Is)
	return clause(i), i >= 0 && (clause(i) != fillClause || next.Is("("))
}

// checkOutermost refuses what a subquery may have, but not the body itself.
func checkOutermost(t, next Token) error {
	switch {
	case t.isAny("UNION", "EXCEPT", "INTERSECT"):
		return refusal("a continuous query has one SELECT, so it cannot have %s; create one for each", strings.ToUpper(t.Text))
	case t.Is("ORDER") && next.Is("BY"):
		return refusal("a continuous query stores rows, which have no order; leave out ORDER BY, and sort when reading the target")
	case t.Is("LIMIT"), t.Is("FETCH") && next.isAny("FIRST", "NEXT"):
		return refusal("a continuous query stores all the rows of each window; leave out LIMIT, and filter with WHERE or HAVING, or for the first few of each bucket by RANK() in a derived table")
	case t.isAny("DISTINCT", "DISTINCTROW"):
		return refusal("a continuous query cannot have SELECT DISTINCT, as its rows need keys; list those columns in GROUP BY")
	case t.Is("WITH") && next.Is("ROLLUP"):
		return refusal("a continuous query cannot have WITH ROLLUP, whose totals look like groups with NULL keys; create another for the totals")
	default:
		return nil
	}
}

// after returns the tokens of a clause that follow its keywords.
func (r *bodyReader) after(c clause) span {
	if r.clauses[c] == nil {
		return nil
	}
	return r.clauses[c][1+strings.Count(clauseKeywords[c], " "):]
}

// reread runs rule over tokens, and demands that it reads them all.
func (r *bodyReader) reread(tokens span, rest string, rule func(*parser)) error {
	p := parserAt(Lexer{text: r.text, mode: r.mode, pos: tokens[0].Start, executable: tokens[0].executable})
	if rule(&p); p.previous.End != tokens.last().End {
		p.expected(rest)
	}
	return p.err
}

func (r *bodyReader) readInto() error {
	const aTarget = "the name of the target table"
	into := r.clauses[intoClause]
	switch {
	case r.isInner && into != nil:
		return errInnerInto
	case r.isInner && r.clauses[fromClause] == nil:
		return refusal("the source cannot be a derived table that reads no table; name the source first and join the rest to that")
	case r.isInner:
		return nil
	case into == nil, into.at(1).isAny("OUTFILE", "DUMPFILE") && into.at(2).Kind == String:
		return refusal("a continuous query stores its results in a table; write SELECT ... INTO target FROM source")
	case r.clauses[fromClause] == nil:
		return errNoSource
	case len(into) == 1:
		return syntaxError(r.text, r.clauses[fromClause][0], "expected "+aTarget)
	}
	return r.reread(into, "FROM", func(p *parser) {
		p.expect("INTO")
		if r.Target = p.name(aTarget); !p.accept("(") {
			return
		}
		for more := true; more; more = p.accept(",") {
			r.Columns = append(r.Columns, p.identifier("the name of a column of the target"))
		}
		p.expect(")")
	})
}

var errInnerInto = refusal("a subquery cannot have INTO; leave it out")

var errNoSource = refusal("a continuous query reads a source table; write SELECT ... INTO target FROM source")

func (r *bodyReader) readGroupBy() error {
	if r.clauses[groupClause] == nil {
		return nil
	}
	r.Aggregates = true
	for _, key := range r.after(groupClause).list() {
		switch {
		case len(key) == 0:
			return syntaxError(r.text, r.clauses[groupClause][0], "GROUP BY lacks a key, or has a comma too many")
		case !isBuckets(key):
			r.keys = append(r.keys, key)
		case r.Width != nil:
			return refusal("GROUP BY may have one time(); create a continuous query for each width")
		default:
			if err := r.reread(key, "a comma or the next clause", r.readBuckets); err != nil {
				return err
			}
		}
	}
	return nil
}

// isBuckets tells time(1h) and (1h) from MySQL's TIME(column) and (column).
func isBuckets(key span) bool {
	if key[0].Is("time") && key.at(1).Is("(") {
		first := key.at(2)
		return first.startsWithDigit() || first.Kind == String || first.Kind == Number || first.isAny("-", "+", ")")
	}
	first := key.at(1)
	return key[0].Is("(") && first.Kind == Word && first.startsWithDigit()
}

func (r *bodyReader) readBuckets(p *parser) {
	p.accept("time")
	p.expect("(")
	if r.Width = p.duration(); p.accept(",") {
		r.Step = p.duration()
	}
	p.expect(")")
}

func (r *bodyReader) readFill() error {
	if r.clauses[fillClause] == nil {
		return nil
	}
	err := r.reread(r.clauses[fillClause], "END, as FILL is the last clause", func(p *parser) {
		p.expect("FILL", "(")
		r.Fill = p.fill()
		if p.expect(")"); p.accept("FOR") {
			r.Fill.For = p.duration()
		}
	})
	if err == nil && r.Width == nil {
		return refusal("FILL gives a row to each empty bucket, so it needs buckets; write GROUP BY time(1h), or leave out FILL")
	}
	return err
}

func (p *parser) fill() Fill {
	sign := ""
	switch {
	case p.accept("PREVIOUS"):
		return Fill{Kind: FillPrevious}
	case p.accept("LINEAR"):
		return Fill{Kind: FillLinear}
	case p.token.isAny("NULL", "TRUE", "FALSE"):
		return Fill{Kind: FillConstant, Constant: strings.ToUpper(p.next().Text)}
	case p.token.isAny("-", "+") && p.peek().Kind == Number:
		sign = p.next().Text
	case p.token.Kind != Number && p.token.Kind != String:
		p.expected("PREVIOUS, LINEAR or a constant")
	}
	return Fill{Kind: FillConstant, Constant: sign + p.lexer.mode.canonical(p.next())}
}
