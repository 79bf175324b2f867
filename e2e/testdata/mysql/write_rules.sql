# What a write does with values that are missing or bad, and where it may write.

CREATE TABLE g (id INT PRIMARY KEY, v INT NOT NULL, twice INT AS (v * 2) STORED, next INT AS (v + 1), KEY (next));
INSERT IGNORE INTO g (id, v) VALUES (1, NULL), (2, 3); UPDATE IGNORE g SET v = NULL WHERE id = 2; SELECT * FROM g WHERE next = 1
----
1 | 0 | 0 | 1
2 | 0 | 0 | 1

CREATE TABLE z (id INT PRIMARY KEY, s VARCHAR(9), e ENUM('new', 'paid'), n INT);
INSERT INTO z VALUES (1, 'a', 'paid', 2.5e0), (2, 'b', 'new', 2.5), (3, '10', NULL, 0), (4, '4', NULL, 4), (5, '5', NULL, 5);
SELECT n, JSON_OBJECT('e', e), JSON_SET('{}', '$.e', e), ROUND(RAND(1), 6), ROUND(RAND(id), 6) FROM z
----
2 | {"e": "paid"} | {"e": "paid"} | 0.405404 | 0.405404
3 | {"e": "new"} | {"e": "new"} | 0.871614 | 0.655587
0 | {"e": null} | {"e": null} | 0.14186 | 0.90577
4 | {"e": null} | {"e": null} | 0.094459 | 0.155953
5 | {"e": null} | {"e": null} | 0.046715 | 0.406136

SELECT `SUM(n)` FROM (SELECT COUNT(*) , SUM(n) FROM z) totals
----
14

SELECT SQL_CALC_FOUND_ROWS id FROM z UNION SELECT 9 ORDER BY 1 LIMIT 1; SELECT FOUND_ROWS()
----
1
6

DELETE FROM z WHERE s = 0
----
error 1292

DELETE FROM z WHERE 1 / n > 7
----
error 1365

UPDATE z SET n = 5 WHERE n = '2x'
----
error 1292

CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES z (id)); INSERT INTO child VALUES (4);
DELETE IGNORE FROM z WHERE id > 3; DELETE FROM z AS other WHERE other.id = 3; SELECT id FROM z
----
1
2
4

CREATE TEMPORARY TABLE scratch (id INT); START TRANSACTION READ ONLY; INSERT INTO scratch SELECT id FROM z; DELETE FROM scratch WHERE id = 1

UPDATE z SET n = 1 WHERE id = 99
----
error 1792

INSERT INTO child VALUES (1)
----
error 1792

COMMIT; SELECT * FROM scratch
----
2
4

CREATE VIEW checked AS SELECT id FROM z WHERE id > 0 WITH CHECK OPTION;
SELECT VIEW_DEFINITION LIKE '%with', CHECK_OPTION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = 'test' AND TABLE_NAME = 'checked'
----
0 | CASCADED

SELECT * FROM (SELECT 1 AS a) l NATURAL RIGHT JOIN (SELECT 2 AS b) r;
SELECT GREATEST('B' COLLATE utf8mb4_0900_ai_ci, 'b'), GROUPING(id) FROM z WHERE id = 1 GROUP BY id
----
2 | 1
b | 0
