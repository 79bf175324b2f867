// Prints what mysql2 sees of schema.sql. Its argument is the URL.
const mysql = require("mysql2/promise");

const print = (value) => console.log(JSON.stringify(value));

async function main() {
  const c = await mysql.createConnection({ uri: process.argv[2], timezone: "Z", supportBigNumbers: true, multipleStatements: true });
  await c.query("SET time_zone = '+00:00'");
  for (const protocol of ["query", "execute"]) {
    const [rows, fields] = await c[protocol]("SELECT * FROM kinds WHERE id > ? ORDER BY id", [0]);
    fields.forEach((f) => print([f.name, f.columnType, f.decimals]));
    rows.flatMap(Object.entries).forEach(print);

    await c.query("CREATE TEMPORARY TABLE log (id INT AUTO_INCREMENT PRIMARY KEY, at TIMESTAMP(3), x DOUBLE, n INT, s TEXT, b BLOB, ok BOOLEAN, doc JSON)");
    const values = [new Date(1707559200050), 0.1, 7, "it's \\ 😀", Buffer.from([0, 39, 92, 255]), true, '{"a": [1]}'];
    const [done] = await c[protocol]("INSERT INTO log (at, x, n, s, b, ok, doc) VALUES (?, ?, ?, ?, ?, ?, ?)", values);
    print([done.insertId, done.affectedRows]);
    const [same] = await c[protocol]("UPDATE log SET n = ? WHERE at = ?", [7, values[0]]);
    print([same.affectedRows, same.changedRows]);
    print((await c[protocol]("SELECT *, n > ? AS more, n / 2 AS half FROM log", [3]))[0]);
    await c.query("DROP TEMPORARY TABLE log");
    await c[protocol]("SELECT * FROM nowhere").catch((e) => print([e.code, e.sqlState]));
  }
  print((await c.execute("SELECT id FROM kinds ORDER BY id LIMIT ?", ["2"]))[0]);
  print((await c.query({ sql: "SELECT s.code, r.kwh AS used FROM sites s JOIN readings r ON r.site = s.id ORDER BY r.ts", nestTables: true }))[0]);
  print((await c.query("CALL total(1, @t); SELECT @t AS t"))[0][1]);
  await c.beginTransaction();
  await c.query("DELETE FROM readings");
  await c.changeUser({});
  print((await c.query("SELECT COUNT(*) AS n, @t AS t FROM readings"))[0]);
  await c.end();
}

main();
