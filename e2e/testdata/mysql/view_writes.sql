# A view of one table's rows can be written to, within its CHECK OPTION.

CREATE TABLE t (id INT PRIMARY KEY, kind VARCHAR(9) DEFAULT 'gas', v INT);
CREATE VIEW gas AS SELECT id AS meter, v, v * 2 AS twice FROM t WHERE kind = 'gas';
CREATE VIEW small AS SELECT id, kind, v FROM t WHERE v < 10 WITH CHECK OPTION;
CREATE VIEW small_gas AS SELECT * FROM small WHERE kind = 'gas';
CREATE VIEW totals AS SELECT kind, SUM(v) AS v FROM t GROUP BY kind;
INSERT INTO small VALUES (1, 'gas', 1), (2, 'heat', 2); INSERT INTO small (id, v) VALUES (3, 3)

UPDATE gas SET v = twice + 1; DELETE FROM gas WHERE twice > 10; SELECT * FROM t
----
1 | gas | 3
2 | heat | 2

INSERT INTO small VALUES (4, 'gas', 4), (5, 'gas', 50)
----
error 1369

UPDATE small_gas SET v = 10
----
error 1369

UPDATE small_gas SET kind = 'water'; UPDATE IGNORE small SET v = v + 7; SELECT * FROM t
----
1 | water | 3
2 | heat | 9

INSERT INTO small VALUES (1, 'gas', 5) ON DUPLICATE KEY UPDATE v = 99
----
error 1369

UPDATE gas SET twice = 1
----
error 1348

UPDATE totals SET v = 1
----
error 1288

DELETE FROM totals
----
error 1288

INSERT INTO totals VALUES ('x', 1)
----
error 1471

CREATE TABLE price (kind VARCHAR(9), p INT); INSERT INTO price VALUES ('heat', 4);
UPDATE small JOIN price USING (kind) SET v = p; SELECT * FROM t
----
1 | water | 3
2 | heat | 4
