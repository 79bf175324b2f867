# Clauses that take effect, though the engine's grammar forgets them.

CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, invisible INT, UNIQUE KEY ua (a) COMMENT 'x' INVISIBLE, KEY (b), KEY (b, a) /*!80000 INVISIBLE */);
CREATE INDEX c ON t (invisible) INVISIBLE; INSERT INTO t VALUES (1, 1, 1, 1); CREATE TABLE copy LIKE t; ALTER TABLE t MODIFY b BIGINT, ADD z INT FIRST; CREATE TABLE sums (a INT, KEY f ((a + 1)) INVISIBLE);
SELECT DISTINCT table_name, index_name, is_visible FROM information_schema.statistics WHERE table_schema = 'test' AND index_name <> 'PRIMARY' AND (is_visible = 'YES' OR index_name IN ('ua', 'f', 'c')) ORDER BY 1, 2
----
copy | b | YES
copy | c | NO
copy | ua | NO
sums | f | NO
t | b | YES
t | c | NO
t | ua | NO

INSERT INTO t (id, a) VALUES (2, 1)
----
error 1062

INSERT INTO t (id, a) VALUES (2, 1) ON DUPLICATE KEY UPDATE b = 7; SELECT id, b FROM t WHERE a = 1
----
1 | 7

CREATE PROCEDURE swap() BEGIN DROP INDEX c ON t; ALTER TABLE t ALTER INDEX ua VISIBLE, ALTER INDEX b INVISIBLE; END

CALL swap(); SELECT index_name, is_visible FROM information_schema.statistics WHERE table_schema = 'test' AND table_name = 't' AND index_name IN ('ua', 'b', 'c') ORDER BY 1
----
b | NO
ua | YES

ALTER TABLE t ALTER INDEX absent INVISIBLE
----
error 1176

CREATE TABLE bad (id INT, PRIMARY KEY (id) INVISIBLE)
----
error 3522

# A foreign key goes on using an invisible index.
CREATE TABLE parent (id INT PRIMARY KEY); CREATE TABLE child (p INT, KEY p (p) INVISIBLE, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
INSERT INTO parent VALUES (1), (2); INSERT INTO child VALUES (1), (2); DELETE FROM parent WHERE id = 1; UPDATE child SET p = 2 WHERE p = 2; SELECT * FROM child
----
2

# Constraints within a column's definition.
ALTER TABLE child ADD q INT REFERENCES parent (id); INSERT INTO child VALUES (2, 9)
----
error 1452

CREATE TABLE c (q INT); ALTER TABLE c CHANGE q r INT CHECK (r < 2); INSERT INTO c VALUES (2)
----
error 3819

# A table that a query fills has its options, and its constraints hold for those rows.
CREATE TABLE filled (id INT AUTO_INCREMENT PRIMARY KEY, n INT CHECK (n > 0)) AUTO_INCREMENT = 5 COMMENT = 'kept' SELECT 7 AS n;
SELECT id, n, table_comment FROM filled, information_schema.tables WHERE table_schema = 'test' AND table_name = 'filled'
----
5 | 7 | kept

CREATE TABLE bad (n INT, CHECK (n > 1)) SELECT 1 AS n
----
error 3819

CREATE TABLE bad (n INT, FOREIGN KEY (n) REFERENCES parent (id)) SELECT 9 AS n
----
error 1452

CREATE TABLE bad (n INT) ENGINE = Nothing
----
error 1286

ALTER TABLE t ADD KEY (z), ALGORITHM = INSTANT
----
error 1845

# What cannot matter.
CREATE TABLE plain (engine INT, encryption CHAR(1) DEFAULT 'Y', KEY (engine DESC) USING BTREE) ENGINE = InnoDB ROW_FORMAT = DYNAMIC STATS_PERSISTENT = 0 ENCRYPTION = 'N' COMMENT 'ENGINE = x';
ALTER TABLE plain ADD password INT, ALGORITHM = INSTANT; ALTER TABLE plain DROP engine, FORCE, ENGINE = MyISAM; ALTER TABLE plain DISABLE KEYS; FLUSH LOCAL LOGS; FLUSH PRIVILEGES

REPLACE IGNORE INTO parent VALUES (1)
----
error 1064

SELECT CAST(0 AS UNSIGNED) - 1
----
error 1690

CREATE TABLE stock (id INT PRIMARY KEY, n INT UNSIGNED); INSERT INTO stock VALUES (1, 1); SET sql_mode = CONCAT(@@sql_mode, ',NO_UNSIGNED_SUBTRACTION');
SELECT CAST(0 AS UNSIGNED) - 1, n - 3, 0 - n FROM stock
----
-1 | -2 | -1

SELECT 18446744073709551615 - 1
----
error 1690

UPDATE stock SET n = n - 2
----
error 1264

# A trigger keeps the mode that it was made in.
CREATE TRIGGER shortfall BEFORE UPDATE ON stock FOR EACH ROW SET @short = OLD.n - NEW.n

SET sql_mode = DEFAULT; UPDATE stock SET n = 5; SELECT @short, @@sql_mode LIKE '%UNSIGNED%'
----
-4 | 0

# JSON functions keep the long integers of a text.
SET @j = '{"a": 9007199254740993, "b": [18446744073709551615, -9007199254740993]}';
SELECT JSON_EXTRACT(@j, '$.a'), JSON_VALUE(@j, '$.b[1]'), CAST(@j AS JSON), JSON_REMOVE(@j, '$.b'), JSON_MERGE_PATCH('{}', '{"a": 9007199254740993}'), JSON_SET('[]', '$[0]', '9007199254740993')
----
9007199254740993 | -9007199254740993 | {"a": 9007199254740993, "b": [18446744073709551615, -9007199254740993]} | {"a": 9007199254740993} | {"a": 9007199254740993} | ["9007199254740993"]

SELECT JSON_CONTAINS(@j, '9007199254740993', '$.a'), JSON_CONTAINS(@j, '9007199254740992', '$.a'), JSON_OVERLAPS('[9007199254740993]', '[9007199254740992]'), JSON_CONTAINS(JSON_ARRAY(1, 1e17), '[1, 1e17]')
----
1 | 0 | 0 | 1

CREATE TABLE texts (t TEXT); INSERT INTO texts VALUES (@j); SELECT t->'$.a', t->>'$.a', x.a FROM texts, JSON_TABLE(t, '$' COLUMNS (a BIGINT PATH '$.a')) x
----
9007199254740993 | 9007199254740993 | 9007199254740993
