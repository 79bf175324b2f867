CREATE DATABASE kept; USE kept;
CREATE TABLE exact (name VARCHAR(9) PRIMARY KEY);
INSERT INTO exact VALUES ('a'), ('A');
CREATE TABLE spaced (name VARCHAR(9), n INT, code VARCHAR(9), PRIMARY KEY (name, n), UNIQUE (code)) COLLATE utf8mb4_general_ci;
INSERT INTO spaced VALUES ('a', 2, 'x'), ('a ', 1, 'x '), ('a ', 2, 'y  '), ('a  ', 3, 'z'), ('a b', 1, 'w'), ('b', 1, 'v');
