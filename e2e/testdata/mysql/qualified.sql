# A name that has its database means the same whichever is current, or if none is.

DROP DATABASE IF EXISTS qa; DROP DATABASE IF EXISTS qb; CREATE DATABASE qa; CREATE DATABASE qb; USE qa;
CREATE TABLE t (id INT PRIMARY KEY, n INT); CREATE TABLE log (what VARCHAR(30)); CREATE TABLE rate (r INT); INSERT INTO rate VALUES (10);
CREATE TABLE qb.t LIKE t; CREATE TABLE qb.log LIKE log; CREATE TABLE qb.rate LIKE rate; INSERT INTO qb.rate VALUES (99)

CREATE PROCEDURE note(what VARCHAR(30)) INSERT INTO log VALUES (what)

CREATE TRIGGER scale BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n * (SELECT r FROM rate)

CREATE TRIGGER added AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (CONCAT('added in ', DATABASE()))

CREATE TRIGGER altered AFTER UPDATE ON t FOR EACH ROW CALL note(CONCAT('altered ', NEW.id))

CREATE TRIGGER removed BEFORE DELETE ON t FOR EACH ROW INSERT INTO log VALUES (CONCAT('removed ', OLD.id))

@none login root
INSERT INTO qa.t VALUES (1, 1); UPDATE qa.t SET n = n + 1; INSERT INTO qa.t VALUES (1, 1) ON DUPLICATE KEY UPDATE n = n + 1;
REPLACE INTO qa.t VALUES (1, 2); SELECT *, DATABASE() FROM qa.t; DELETE FROM qa.t; SELECT * FROM qa.log; DELETE FROM qa.log
----
1 | 20 | NULL
added in qa
altered 1
altered 1
removed 1
added in qa
removed 1

USE qb; INSERT INTO qa.t VALUES (1, 1); INSERT INTO t VALUES (5, 5); UPDATE qa.t x JOIN rate SET x.n = x.n + r; UPDATE rate JOIN qa.t x SET x.n = x.n + r;
SELECT *, DATABASE() FROM qa.t; SELECT * FROM qa.log; SELECT COUNT(*) FROM log; DELETE FROM qa.log
----
1 | 208 | qb
added in qa
altered 1
altered 1
0

# A trigger may write to its table's namesake, whose own triggers then fire in their database.
CREATE TRIGGER mirror AFTER INSERT ON t FOR EACH ROW INSERT INTO qa.t VALUES (NEW.id, NEW.n)

CREATE TRIGGER purging AFTER INSERT ON rate FOR EACH ROW DELETE FROM qa.t

INSERT INTO t VALUES (2, 2); SELECT * FROM qa.t; INSERT INTO rate VALUES (1); SELECT * FROM qa.log
----
1 | 208
2 | 20
added in qa
removed 1
removed 2

# A temporary table has none of the triggers of the table that it hides.
CREATE TEMPORARY TABLE qa.t (id INT, n INT); INSERT INTO qa.t VALUES (1, 1); SELECT * FROM qa.t; DROP TEMPORARY TABLE qa.t
----
1 | 1

CREATE TRIGGER qa.wrong BEFORE INSERT ON qb.t FOR EACH ROW SET @x = 1
----
error 1435

CREATE TRIGGER qa.placed BEFORE INSERT ON rate FOR EACH ROW SET NEW.r = 0

CREATE TRIGGER qa.late BEFORE INSERT ON qa.rate FOR EACH ROW FOLLOWS nothing SET NEW.r = 0
----
error 3011

SELECT trigger_schema FROM information_schema.triggers WHERE trigger_name = 'placed'
----
qa

# A trigger may name what does not exist yet, as in a dump.
CREATE TRIGGER qa.early AFTER UPDATE ON qa.rate FOR EACH ROW BEGIN UPDATE later SET n = NEW.r; CALL afterwards(); END

UPDATE qa.rate SET r = r + 1
----
error 1146

DROP TRIGGER qa.early; CREATE TRIGGER qa.early AFTER UPDATE ON qa.rate FOR EACH ROW CALL afterwards(NEW.r, 1)

UPDATE qa.rate SET r = r + 1
----
error 1305

CREATE TRIGGER qa.maker AFTER UPDATE ON qa.rate FOR EACH ROW BEGIN CREATE PROCEDURE bar() SELECT 1; END
----
error 1303

DROP TRIGGER qa.early

# A foreign key's parent is beside its child.
CREATE TABLE qa.child (id INT, FOREIGN KEY (id) REFERENCES t (id)); INSERT INTO qa.child VALUES (5)
----
error 1452

@none
CREATE VIEW qa.v AS SELECT r FROM qa.rate; CREATE VIEW qb.v AS SELECT * FROM qa.v; SELECT * FROM qb.v; DROP VIEW qa.v, qb.v
----
10

# A common table has no database.
WITH t AS (SELECT 42 AS id) SELECT id FROM qb.t ORDER BY id
----
2
5

WITH t AS (SELECT 2 AS id) DELETE FROM qb.t WHERE id IN (SELECT id FROM t)
----
ok 1

WITH t AS (SELECT 42 AS id) UPDATE qb.t SET n = (SELECT id FROM t); WITH RECURSIVE t AS (SELECT id, n FROM qb.t UNION ALL SELECT id + 1, n FROM t WHERE id < 6) SELECT * FROM t
----
5 | 42
6 | 42

CREATE VIEW qa.v AS WITH rate AS (SELECT r + 1 AS r FROM rate) SELECT MAX(r) AS r FROM rate; USE qa; SELECT * FROM v
----
100

WITH unused AS (SELECT 1 AS a) UPDATE qb.t SET n = id + 1; WITH unused AS (SELECT 1 AS a) DELETE FROM qb.t WHERE id = 6; SELECT * FROM qb.t
----
5 | 6

WITH a (j) AS (SELECT 1) (WITH c (k) AS (SELECT 3) SELECT k FROM c UNION SELECT 6) UNION SELECT k FROM c
----
3
6

CREATE TABLE qa.event (n INT); SELECT COUNT(*) FROM qa.event; DROP TABLE qa.event
----
0

DELETE qa.t FROM qb.t
----
error 1109

@none
DROP TABLE IF EXISTS nowhere.t, qa.child, qb.log; DROP TABLE qa.t, qb.t; SELECT table_schema, table_name FROM information_schema.tables WHERE table_schema IN ('qa', 'qb') ORDER BY 1, 2
----
qa | log
qa | rate
qa | v
qb | rate

SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema IN ('qa', 'qb') ORDER BY 1
----
placed
purging

DROP TABLE qa.log, qb.absent
----
error 1051

DROP TABLE qa.log, log
----
error 1066

DROP DATABASE qa; DROP DATABASE qb
