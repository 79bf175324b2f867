CREATE TABLE p (id INT PRIMARY KEY, s VARCHAR(9), b VARBINARY(9), n INT, KEY (b));
INSERT INTO p VALUES (1, '01', '1', 1), (2, '2x', '02', 2), (3, 'abc', '3', 0), (4, '1.4', '1.6', 7)

SELECT id, s IN (SELECT n FROM p), b IN (SELECT n FROM p), n IN (SELECT s FROM p), n IN (SELECT b FROM p) FROM p ORDER BY id
----
1 | 1 | 1 | 1 | 1
2 | 1 | 1 | 1 | 1
3 | 1 | 0 | 1 | 0
4 | 0 | 0 | 0 | 0

SELECT GROUP_CONCAT(id ORDER BY id) FROM p WHERE s IN (SELECT n FROM p)
----
1,2,3

SELECT GROUP_CONCAT(id ORDER BY id) FROM p WHERE b NOT IN (SELECT n FROM p)
----
3,4

SELECT GROUP_CONCAT(id ORDER BY id) FROM p WHERE s IN (SELECT id FROM p)
----
1,2

SELECT GROUP_CONCAT(id ORDER BY id) FROM p WHERE s NOT IN (SELECT n + 0.4 FROM p)
----
1,2,3

SELECT GROUP_CONCAT(id ORDER BY id) FROM p WHERE n IN (SELECT s FROM p)
----
1,2,3

SELECT GROUP_CONCAT(id ORDER BY id) FROM p WHERE n NOT IN (SELECT b FROM p)
----
3,4

SELECT GROUP_CONCAT(x.id ORDER BY x.id) FROM p x JOIN p y ON x.b = y.n
----
1,2

SELECT GROUP_CONCAT(x.id ORDER BY x.id) FROM p x JOIN p y ON x.b = y.id
----
1,2,3

SELECT id FROM p WHERE b = 2
----
2

CREATE TABLE e (id INT PRIMARY KEY, st ENUM('ok', 'warn', 'fail') COLLATE utf8mb4_0900_ai_ci, other ENUM('fail', 'ok') COLLATE utf8mb4_0900_ai_ci, KEY (st));
INSERT INTO e VALUES (1, 'ok', 'ok'), (2, 'warn', 'ok'), (3, 'fail', 'ok')

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE st <> ''
----
1,2,3

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE st = 'unknown'
----
NULL

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE st = 'OK'
----
1

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE st IN ('ok', 'unknown')
----
1

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE st NOT IN ('ok', 'unknown')
----
2,3

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE st > 'ok'
----
2

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE 'ok' >= st
----
1,3

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE st BETWEEN 'a' AND 'p'
----
1,3

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE st > 1
----
2,3

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE st = other
----
1

SELECT GROUP_CONCAT(id ORDER BY id) FROM e WHERE st < other
----
3

SELECT st > 'ok' FROM e ORDER BY id
----
0
1
0

CREATE TABLE q (v VARCHAR(4) COLLATE utf8mb4_0900_ai_ci); INSERT INTO q VALUES ('a'), ('A')

SELECT COUNT(*) FROM q WHERE v IN (_binary'a', 'b') AND v IN (0x61, 'b') AND v <=> _binary'a'
----
2

CREATE TABLE s (id INT PRIMARY KEY, flags SET('z', 'a'), KEY (flags)); INSERT INTO s VALUES (1, 'z'), (2, 'a'), (3, 'a,z')

SELECT GROUP_CONCAT(id ORDER BY id) FROM s WHERE flags <> 'unknown' AND flags > 'b'
----
1,3

SELECT id FROM s WHERE flags IN ('z,a', 'unknown') OR flags = 2 ORDER BY id
----
2
3

CREATE TABLE x (e ENUM('new', 'paid', 'void')); CREATE TABLE y (e ENUM('void', 'paid', 'new'), v VARCHAR(9), s SET('z', 'void', 'new'));
INSERT INTO x VALUES ('new'), ('paid'), ('void'); INSERT INTO y VALUES ('new', 'paid', 'void')

SELECT e, e IN (SELECT v FROM y), e IN (SELECT e FROM y), e IN (SELECT s FROM y), CONCAT(e) IN (SELECT e FROM y), e IN (SELECT e FROM x WHERE e > 2) FROM x ORDER BY e
----
new | 0 | 1 | 0 | 1 | 0
paid | 1 | 0 | 0 | 0 | 0
void | 0 | 0 | 1 | 0 | 1

SELECT x.e FROM x JOIN y ON x.e = y.s
----
void

DELETE FROM x WHERE e NOT IN (SELECT v FROM y) AND e NOT IN (SELECT e FROM y); SELECT e FROM x ORDER BY e
----
new
paid
