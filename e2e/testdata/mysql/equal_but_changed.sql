CREATE TABLE ci (id INT PRIMARY KEY, p VARCHAR(9) COLLATE utf8mb4_0900_ai_ci, k VARCHAR(9) COLLATE utf8mb4_general_ci UNIQUE)

INSERT INTO ci VALUES (1, 'jose', 'a'), (2, 'x', 'b')

UPDATE ci SET p = 'José' WHERE p = 'JOSE'

SELECT ROW_COUNT()
----
1

UPDATE ci SET k = UPPER(k) ORDER BY p

UPDATE ci a JOIN (SELECT 'X' COLLATE utf8mb4_0900_ai_ci AS p) b ON a.p = b.p SET a.p = b.p

SELECT * FROM ci ORDER BY id
----
1 | José | A
2 | X | B

UPDATE ci SET k = 'a' WHERE id = 2
----
error 1062

UPDATE ci SET k = 'much too long'
----
error 1406

CREATE TABLE s (id INT PRIMARY KEY, f SET('p', 'q'))

INSERT INTO s VALUES (1, 'p'), (2, 'p,q'), (3, ''), (4, NULL)

ALTER TABLE s MODIFY f SET('r', 'q', 'p')

SELECT id, f FROM s ORDER BY id
----
1 | p
2 | q,p
3 | 
4 | NULL
