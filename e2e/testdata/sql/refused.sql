# The CHECK would not be enforced.
CREATE TABLE k (a INT, b INT AS (a + 1), CHECK (a < 5))
----
error 1235

CREATE TABLE k (a INT, b INT AS (a + 1) STORED, CHECK (a < 5)); INSERT INTO k (a) VALUES (7)
----
error 3819

ALTER TABLE k ADD COLUMN c INT AS (a + 2)
----
error 1235

CREATE INDEX twice ON k ((a * 2))
----
error 1235

CREATE DATABASE other; RENAME TABLE k TO other.k
----
error 1235

ALTER TABLE k RENAME TO other.k
----
error 1235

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

SELECT SUM(a), RANK() OVER (ORDER BY SUM(a)) FROM k GROUP BY b
----
error 1235
