# A statement that comes again keeps its plan, but never a meaning that has changed.

CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9), ts TIMESTAMP NULL); SET time_zone = '+00:00';
INSERT INTO t VALUES (1, 'a', '2024-01-01 00:00:00'), (2, '2', '2024-01-01 01:00:00'), (3, '2.0', NULL);
PREPARE every FROM 'SELECT * FROM t WHERE id = ?'; SET @id = 1

EXECUTE every USING @id; EXECUTE every USING @id
----
1 | a | 2024-01-01 00:00:00
1 | a | 2024-01-01 00:00:00

ALTER TABLE t ADD n INT DEFAULT 7; EXECUTE every USING @id
----
1 | a | 2024-01-01 00:00:00 | 7

SET time_zone = '+01:00'; EXECUTE every USING @id; SET time_zone = '+00:00'
----
1 | a | 2024-01-01 01:00:00 | 7

SET @id = 1.5; EXECUTE every USING @id; SET @id = '2'; EXECUTE every USING @id
----
2 | 2 | 2024-01-01 01:00:00 | 7

CREATE TEMPORARY TABLE t (id INT); INSERT INTO t VALUES (2); SELECT * FROM t WHERE id = 2
----
2

SELECT * FROM t WHERE id = 2
----
2

SELECT * FROM t WHERE id = 2
----
2

DROP TEMPORARY TABLE t

SELECT * FROM t WHERE id = 2
----
2 | 2 | 2024-01-01 01:00:00 | 7

SELECT id FROM t WHERE v = '2'
----
2

SELECT id FROM t WHERE v = '2.0'
----
3

SELECT id FROM t WHERE v = 2
----
2
3

SELECT id, v FROM t ORDER BY 1 DESC LIMIT 1
----
3 | 2.0

SELECT id, v FROM t ORDER BY 1 DESC LIMIT 2
----
3 | 2.0
2 | 2

SELECT id, v FROM t ORDER BY 2 DESC LIMIT 1
----
1 | a

INSERT INTO t (id) VALUES (4)

INSERT INTO t (id) VALUES (5)

ALTER TABLE t ALTER n SET DEFAULT 8; CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW SET NEW.v = NEW.n

INSERT INTO t (id) VALUES (6)

SELECT id, v, n FROM t WHERE id > 3
----
4 | NULL | 7
5 | NULL | 7
6 | 8 | 8

# A trigger is planned once, and run for each row.
CREATE TABLE log (id INT, step INT, PRIMARY KEY (id, step)); CREATE TABLE seen (k INT PRIMARY KEY, total INT)

CREATE TRIGGER a AFTER UPDATE ON t FOR EACH ROW BEGIN
  DECLARE i INT DEFAULT OLD.n;
  WHILE i < NEW.n DO INSERT INTO log VALUES (NEW.id, i); SET i = i + 1; END WHILE;
  INSERT INTO seen VALUES (0, 1) ON DUPLICATE KEY UPDATE total = total + (SELECT COUNT(*) FROM log WHERE id = NEW.id);
END

UPDATE t SET n = 9 WHERE id > 4; SELECT * FROM log; SELECT * FROM seen
----
5 | 7
5 | 8
6 | 8
0 | 2
