CREATE TABLE k (a INT, b INT)

CREATE USER u ACCOUNT LOCK
----
error 1235

CREATE USER u WITH MAX_USER_CONNECTIONS 1
----
error 1235

CREATE USER u PASSWORD EXPIRE INTERVAL 3 DAY
----
error 1235

CREATE USER u; RENAME USER u TO v
----
error 1235

GRANT SELECT ON `t%`.* TO u
----
error 1235

GRANT SELECT (a) ON k TO u
----
error 1235

CREATE TABLE f (a INT, h INT INVISIBLE)
----
error 1235: Invisible

CREATE FUNCTION f() RETURNS INT RETURN 1
----
error 1235: Stored functions

CREATE TABLE f (t TEXT, FULLTEXT (t))
----
error 1235: Full-text, spatial and vector indexes are not supported

CREATE TABLE f (p POINT NOT NULL SRID 0, SPATIAL KEY (p))
----
error 1235: Full-text, spatial and vector indexes are not supported

CREATE TABLE f (v VECTOR(2) NOT NULL); CREATE VECTOR INDEX near ON f (v)
----
error 1235: Full-text, spatial and vector indexes are not supported

CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DELETE FROM k
----
error 1235: CREATE CONTINUOUS QUERY

SELECT COUNT(DISTINCT a) OVER () FROM k
----
error 1235: DISTINCT

DELETE FROM k PARTITION (p0)
----
error 1235

SELECT * FROM k PARTITION (p0)
----
error 1235

UPDATE k PARTITION (p0) SET a = 1
----
error 1235

INSERT INTO k PARTITION (p0) VALUES (1, 2)
----
error 1235

INSERT INTO k PARTITION (p0) SET a = 1
----
error 1235

ALTER TABLE k DROP PARTITION p0
----
error 1235

CREATE TABLE z (a INT ZEROFILL)
----
error 1235

CREATE TABLE z (a DECIMAL(5,2) UNSIGNED)
----
error 1235

ALTER TABLE k ADD c FLOAT(5,2)
----
error 1235

SET lc_time_names = 'de_DE'
----
error 1235

SET div_precision_increment = 8
----
error 1235

SET timestamp = 1700000000
----
error 1235
