# A CALL needs EXECUTE, and its statements run with the caller's privileges.

CREATE TABLE secret (n INT); INSERT INTO secret VALUES (7); CREATE USER ann IDENTIFIED BY 'pw'; GRANT INSERT ON test.* TO ann

CREATE PROCEDURE reveal() SELECT n FROM secret

@ann login ann pw
CALL test.reveal()
----
error 1142

GRANT EXECUTE ON test.* TO ann

@ann
CALL test.reveal()
----
error 1142

GRANT SELECT ON test.secret TO ann

@ann
CALL test.reveal(); SELECT DATABASE()
----
7
NULL
