# Limits that MySQL does not have in this form.

SET GLOBAL max_nesting_depth = 12

SELECT 1 + 1 + 1 + 1
----
4

SELECT 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1
----
error 1436: max_nesting_depth (--max-nesting-depth) is 12

# A view nests within what selects from it.
SET GLOBAL max_nesting_depth = 1000; CREATE VIEW a AS SELECT 1 + 1 + 1 AS n; CREATE VIEW b AS SELECT n + 1 + 1 AS n FROM a; CREATE VIEW c AS SELECT n + 1 + 1 AS n FROM b;
SET GLOBAL max_nesting_depth = 12

SELECT * FROM c
----
error 1436

SET GLOBAL max_nesting_depth = 1000; SELECT * FROM c
----
7

CREATE TABLE t (n INT)

CREATE TRIGGER shows AFTER INSERT ON t FOR EACH ROW BEGIN IF TRUE THEN SELECT * FROM c; END IF; END
----
error 1415

CREATE PROCEDURE insert_again() INSERT INTO t VALUES (1)

CREATE TRIGGER again AFTER INSERT ON t FOR EACH ROW CALL insert_again()

INSERT INTO t VALUES (1)
----
error 1442

CREATE PROCEDURE pile(prefix TEXT, suffix TEXT)
BEGIN
  DECLARE i INT DEFAULT 0;
  START TRANSACTION;
  LOOP
    SET i = i + 1, @text = CONCAT(prefix, i, suffix);
    PREPARE one FROM @text;
    EXECUTE one;
  END LOOP;
END

CALL pile('SAVEPOINT s', '')
----
error 1197: at most 10000 savepoints

CALL pile('CREATE TEMPORARY TABLE t', ' (n INT)')
----
error 1116: at most 1000 temporary tables
