// Logs in with each URL, and prints the version of TLS or the number of the error.
const fs = require("fs");
const mysql = require("mysql2/promise");

async function main() {
  for (const url of process.argv.slice(2)) {
    const [uri, ca] = url.split("?");
    try {
      const c = await mysql.createConnection({ uri, allowPublicKeyRetrieval: true, ssl: ca ? { ca: fs.readFileSync(ca) } : undefined });
      console.log("in", (await c.query("SHOW STATUS LIKE 'Ssl_version'"))[0][0].Value);
      await c.end();
    } catch (error) {
      console.log(error.errno ?? error.message);
    }
  }
}

main();
