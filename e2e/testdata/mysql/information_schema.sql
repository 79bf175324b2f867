# What information_schema and SHOW say, and to whom.

CREATE TABLE parent (a INT, b INT, c INT NOT NULL, bin BINARY(2) DEFAULT 'ab', at DATETIME(3) DEFAULT '2020-01-01', t TIME(6) DEFAULT '1:2:3', y YEAR DEFAULT 2020,
  u INT DEFAULT NULL, KEY (b), UNIQUE KEY ab (a, b), UNIQUE (c));
CREATE TABLE child (x INT, y INT, z INT, CONSTRAINT up FOREIGN KEY (x, y) REFERENCES parent (a, b) ON UPDATE SET NULL ON DELETE RESTRICT,
  CONSTRAINT lax CHECK (z > 0) NOT ENFORCED);
CREATE TABLE secret (s INT); CREATE INDEX doubled ON secret ((s * 2));
CREATE VIEW v AS SELECT a AS first, c FROM parent;
CREATE TRIGGER watch BEFORE INSERT ON parent FOR EACH ROW SET NEW.b = 1;
CREATE PROCEDURE p(INOUT n TINYINT UNSIGNED, s VARCHAR(3)) DETERMINISTIC NO SQL BEGIN END

SHOW COLUMNS FROM parent
----
a | int | YES | MUL | NULL | 
b | int | YES | MUL | NULL | 
c | int | NO | PRI | NULL | 
bin | binary(2) | YES |  | 0x6162 | 
at | datetime(3) | YES |  | 2020-01-01 00:00:00.000 | 
t | time(6) | YES |  | 01:02:03.000000 | 
y | year | YES |  | 2020 | 
u | int | YES |  | NULL | 

SHOW FULL COLUMNS FROM v LIKE 'F%'; SHOW COLUMNS FROM parent WHERE `Key` = 'PRI'
----
first | int | NULL | YES |  | NULL |  | select,insert,update,references | 
c | int | NO | PRI | NULL | 

SELECT INDEX_NAME, COLUMN_NAME, REPLACE(EXPRESSION, '`', '') FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = 'test' AND TABLE_NAME = 'secret';
SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = 'test' AND TABLE_NAME = 'secret'
----
doubled | NULL | (s * 2)
s

SHOW INDEX FROM parent WHERE Key_name = 'ab'
----
parent | 0 | ab | 1 | a | A | 0 | NULL | NULL | YES | BTREE |  |  | YES | NULL
parent | 0 | ab | 2 | b | A | 0 | NULL | NULL | YES | BTREE |  |  | YES | NULL

SELECT * FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = 'test';
SELECT * FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = 'test' AND TABLE_NAME = 'child' ORDER BY ORDINAL_POSITION;
SELECT * FROM information_schema.TABLE_CONSTRAINTS WHERE TABLE_SCHEMA = 'test' ORDER BY CONSTRAINT_NAME
----
def | test | up | def | test | ab | NONE | SET NULL | RESTRICT | child | parent
def | test | up | def | test | child | x | 1 | 1 | test | parent | a
def | test | up | def | test | child | y | 2 | 2 | test | parent | b
def | test | ab | test | parent | UNIQUE | YES
def | test | c | test | parent | UNIQUE | YES
def | test | lax | test | child | CHECK | NO
def | test | up | test | child | FOREIGN KEY | YES

SELECT tc.TABLE_NAME, cc.CONSTRAINT_NAME, cc.CHECK_CLAUSE FROM INFORMATION_SCHEMA.CHECK_CONSTRAINTS cc, INFORMATION_SCHEMA.TABLE_CONSTRAINTS tc
WHERE tc.CONSTRAINT_SCHEMA = 'test' AND tc.CONSTRAINT_SCHEMA = cc.CONSTRAINT_SCHEMA AND tc.CONSTRAINT_NAME = cc.CONSTRAINT_NAME
----
child | lax | (`z` > 0)

SELECT * FROM information_schema.PARAMETERS WHERE SPECIFIC_SCHEMA = 'test' ORDER BY ORDINAL_POSITION;
SELECT ROUTINE_DEFINITION, IS_DETERMINISTIC, SQL_DATA_ACCESS FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = 'test'
----
def | test | p | 1 | INOUT | n | tinyint | NULL | NULL | 3 | 0 | NULL | NULL | NULL | tinyint unsigned | PROCEDURE
def | test | p | 2 | IN | s | varchar | 3 | 12 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_bin | varchar(3) | PROCEDURE
BEGIN END | YES | NO SQL

SELECT t.TABLE_NAME, IF(t.TABLE_TYPE = 'BASE TABLE', 'TABLE', t.TABLE_TYPE),
  (SELECT COUNT(*) FROM information_schema.COLUMNS c WHERE c.TABLE_SCHEMA = t.TABLE_SCHEMA AND c.TABLE_NAME = t.TABLE_NAME)
FROM information_schema.TABLES t WHERE t.TABLE_SCHEMA = DATABASE() AND (t.TABLE_NAME > 'p' OR t.TABLE_TYPE LIKE 'VIEW') ORDER BY 1
----
parent | TABLE | 8
secret | TABLE | 1
v | VIEW | 2

# A temporary table is described, and not listed.
CREATE TEMPORARY TABLE scratch (n INT PRIMARY KEY); SHOW INDEX FROM scratch; SHOW FULL TABLES
----
scratch | 0 | PRIMARY | 1 | n | A | 0 | NULL | NULL |  | BTREE |  |  | YES | NULL
child | BASE TABLE
parent | BASE TABLE
secret | BASE TABLE
v | VIEW

SHOW COLUMNS FROM nowhere
----
error 1146

SHOW CREATE VIEW parent
----
error 1347

SHOW TABLES FROM nowhere
----
error 1049

DROP USER IF EXISTS looker; CREATE USER looker IDENTIFIED BY 'x'; GRANT SELECT, INSERT ON test.parent TO looker; GRANT SELECT ON test.v TO looker

@looker login looker x
SHOW TABLES FROM test; SHOW TRIGGERS FROM test; SHOW FULL COLUMNS FROM test.v; SHOW FULL COLUMNS FROM test.parent LIKE 'a';
SELECT DISTINCT TABLE_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = 'test' ORDER BY 1;
SELECT TABLE_NAME, VIEW_DEFINITION = '' FROM information_schema.VIEWS WHERE TABLE_SCHEMA = 'test';
SELECT COUNT(*) FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = 'test'
----
parent
v
first | int | NULL | YES |  | NULL |  | select | 
c | int | NULL | NO |  | NULL |  | select | 
a | int | NULL | YES | MUL | NULL |  | select,insert | 
parent
v
v | 1
0

@looker
SHOW COLUMNS FROM test.secret
----
error 1142

@looker
SHOW CREATE VIEW test.v
----
error 1142

@looker
SHOW CREATE PROCEDURE test.p
----
error 1305

# A view that no longer works does not hide the other columns.
CREATE VIEW broken AS SELECT x FROM child; DROP TABLE child;
SELECT DISTINCT TABLE_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = 'test' AND TABLE_NAME <> 'broken' ORDER BY 1
----
parent
secret
v

SHOW COLUMNS FROM broken
----
error 1356

DROP USER looker
