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

SELECT * FROM k GROUP BY a, b WITH ROLLUP
----
error 1235
