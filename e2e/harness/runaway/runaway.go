// Package runaway lists statements that would run for hours, each in its own
// way, for the tests and benchmarks of KILL.
package runaway

import (
	"fmt"
	"strings"
)

// Setup is the statements that make what the shapes use. They also run on MySQL.
// No shape may leave a row in sink, or a v other than 0 in numbers.
var Setup = []string{
	"CREATE TABLE numbers (n INT PRIMARY KEY, v INT NOT NULL DEFAULT 0, word VARCHAR(20))",
	`INSERT INTO numbers (n, word) WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 1000)
		SELECT n, CONCAT('word ', n * 7919 % 1000) FROM s`,
	"CREATE TABLE sink (n BIGINT)",
	"CREATE TABLE trap (n INT)",
	"CREATE TRIGGER trapped AFTER INSERT ON trap FOR EACH ROW BEGIN INSERT INTO sink VALUES (1); WHILE TRUE DO SET @turns = 1; END WHILE; END",
	"CREATE PROCEDURE count_up() BEGIN DECLARE i BIGINT DEFAULT 0; WHILE TRUE DO SET i = i + 1; END WHILE; END",
	"CREATE PROCEDURE spin() again: LOOP ITERATE again; END LOOP",
	`CREATE PROCEDURE stubborn() BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END;
		LOOP INSERT INTO sink ` + slowRows + `; INSERT INTO numbers (n) VALUES (1); END LOOP; END`,
	"CREATE PROCEDURE chatter() LOOP SELECT * FROM numbers; END LOOP",
}

// Shape is one way to run away.
type Shape struct {
	Name, SQL string
	// Blocker, if there is one, must have run in another session, whose transaction is still open.
	Blocker string
	// OursOnly says that MySQL ends the statement by itself, or is slow to stop it.
	OursOnly bool
}

const (
	product  = "numbers a, numbers b, numbers c, numbers d"
	serial   = "a.n * 1000000000 + b.n * 1000000 + c.n * 1000 + d.n"
	allRows  = "SELECT " + serial + " AS x FROM " + product
	slowRows = allRows + " WHERE a.n + b.n + c.n + d.n = 1000"
	endless  = "SELECT SUM(a.n + b.n + c.n + d.n) FROM " + product
	manyRows = "(SELECT a.n * 1000 + b.n AS x, b.word FROM numbers a, numbers b LIMIT 50000)"
)

// Shapes returns them all.
func Shapes() []Shape {
	values := "(VALUES " + series(", ", "ROW(%d)", 100) + ")"
	jsonTable := "JSON_TABLE('[" + series(", ", "%d", 100) + "]', '$[*]' COLUMNS (n INT PATH '$'))"
	return []Shape{
		{Name: "cross join", SQL: endless},
		{Name: "streamed rows", SQL: allRows},
		{Name: "sort", SQL: allRows + " ORDER BY d.word, x DESC"},
		{Name: "top rows", SQL: allRows + " ORDER BY x DESC LIMIT 10"},
		{Name: "group by", SQL: "SELECT " + serial + " AS x, COUNT(*) FROM " + product + " GROUP BY x"},
		{Name: "distinct", SQL: "SELECT COUNT(*) FROM (SELECT DISTINCT " + serial + " FROM " + product + ") s"},
		{Name: "distinct aggregate", SQL: "SELECT COUNT(DISTINCT " + serial + ") FROM " + product},
		{Name: "group concat", SQL: "SELECT GROUP_CONCAT(d.word ORDER BY " + serial + ") FROM " + product},
		{Name: "window", SQL: "SELECT RANK() OVER (ORDER BY d.word) FROM " + product},
		{Name: "window frames", SQL: "SELECT STDDEV_POP(x) OVER (ORDER BY x ROWS 40000 PRECEDING) FROM " + manyRows + " s"},
		{Name: "generated series", OursOnly: true, SQL: "SELECT MAX(n) FROM GENERATE_SERIES(1, 1000000000000) n"},
		{Name: "filled gaps", OursOnly: true, SQL: "SELECT MAX(c) FROM (SELECT COUNT(*) c FROM GENERATE_SERIES('2000-01-01', '2030-01-01', '30y') ts GROUP BY time(1ms) FILL (0)) s"},
		{Name: "except", SQL: "SELECT -1 EXCEPT " + allRows},
		{Name: "recursion", SQL: "SET cte_max_recursion_depth = 4000000000; WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT MAX(n) FROM r"},
		{Name: "hash join", SQL: "SELECT COUNT(*) FROM " + manyRows + " p JOIN " + manyRows + " q ON p.x DIV 10000000 = q.x DIV 10000000 AND p.x + q.x < 0"},
		{Name: "derived tables", SQL: "SELECT SUM(p.x + q.x + r.x) FROM " + manyRows + " p, " + manyRows + " q, " + manyRows + " r"},
		{Name: "values", SQL: "SELECT SUM(t0.column_0 + t5.column_0) FROM " + series(", ", values+" t%d", 6)},
		{Name: "json table", SQL: "SELECT SUM(t0.n + t5.n) FROM " + series(", ", jsonTable+" t%d", 6)},
		{Name: "correlated subquery", SQL: "SELECT SUM((SELECT SUM(d.n) FROM numbers d WHERE d.n + a.n > b.n + c.n)) FROM numbers a, numbers b, numbers c"},
		{Name: "in subquery", SQL: "SELECT -1 IN (" + allRows + ")"},
		{Name: "select into", SQL: allRows + " WHERE a.n + b.n + c.n + d.n < 0 INTO @x"},
		{Name: "insert select", SQL: "INSERT INTO sink " + allRows},
		{Name: "update join", SQL: "UPDATE numbers a JOIN numbers b JOIN numbers c JOIN numbers d SET a.v = 1 WHERE a.n + b.n + c.n + d.n > 0"},
		{Name: "delete with a subquery", SQL: "DELETE FROM numbers WHERE n < 10 OR n = (SELECT SUM(x) FROM (" + slowRows + ") s)"},
		{Name: "create table select", SQL: "CREATE TABLE made AS " + allRows},
		{Name: "locking read", SQL: endless + " FOR UPDATE"},
		{Name: "lock wait", SQL: "UPDATE numbers SET v = 1", Blocker: "SELECT * FROM numbers WHERE n = 500 FOR UPDATE"},
		{Name: "named lock", SQL: "SELECT GET_LOCK('runaway', 3600)", Blocker: "SELECT GET_LOCK('runaway', 0)"},
		{Name: "sleep", SQL: "SELECT n FROM numbers WHERE SLEEP(3600)"},
		{Name: "like", SQL: "SELECT SUM(CONCAT(REPEAT('a', 1000000), n) LIKE CONCAT('%', REPEAT('_a', 20000), 'b%')) FROM numbers", OursOnly: true},
		{Name: "regexp", SQL: "SELECT SUM(CONCAT(REPEAT('a', 10000000), n) REGEXP '(a|b){500}c') FROM numbers", OursOnly: true},
		{Name: "nested case", SQL: "SELECT " + strings.Repeat("CASE ", 60) + "n" + strings.Repeat(" WHEN 0 THEN 1 WHEN -1 THEN 2 ELSE 3 END", 60) + ", (" + endless + ") FROM numbers"},
		{Name: "looping procedure", SQL: "CALL count_up()"},
		{Name: "loop without SQL", SQL: "CALL spin()"},
		{Name: "loop with a handler", SQL: "CALL stubborn()"},
		{Name: "loop of results", SQL: "CALL chatter()"},
		{Name: "looping trigger", SQL: "INSERT INTO trap VALUES (1)"},
		{Name: "script", SQL: "SELECT 1; " + endless + "; INSERT INTO sink VALUES (1)"},
		{Name: "planning a star join", SQL: endless + series("", " JOIN numbers t%[1]d ON t%[1]d.v = d.v", 11)},
		{Name: "planning unions", SQL: series("", "SELECT v FROM numbers WHERE n = %d UNION ", 2000) + endless},
		{Name: "planning alternatives", SQL: endless + " WHERE " + series(" OR ", "a.n = %d", 20_000)},
		{Name: "parsing a long list", SQL: endless + " WHERE a.n IN (" + series(",", "%d", 500_000) + ")"},
	}
}

// series joins a format with each number from 0 to count-1.
func series(separator, format string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, separator)
}
