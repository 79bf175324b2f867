# A view keeps the meaning that it was made with, and its maker's privileges.

DROP DATABASE IF EXISTS elsewhere; CREATE DATABASE elsewhere; DROP USER IF EXISTS viewer;
CREATE TABLE t (n INT, secret INT); INSERT INTO t VALUES (1, 7);
CREATE TABLE elsewhere.t (n INT); INSERT INTO elsewhere.t VALUES (2);
CREATE VIEW open_part AS WITH c AS (SELECT n FROM t) SELECT n FROM c WHERE n IN (SELECT n FROM t);
CREATE VIEW elsewhere.v AS SELECT n FROM t;
CREATE USER viewer; GRANT SELECT ON test.open_part TO viewer

USE elsewhere; SELECT * FROM v; SELECT * FROM test.open_part
----
1
1

@viewer login viewer
SELECT * FROM test.open_part
----
1

@viewer
SELECT * FROM test.t
----
error 1142

@viewer
SELECT (SELECT n FROM test.open_part), secret FROM test.t
----
error 1142

DROP DATABASE elsewhere; DROP USER viewer
