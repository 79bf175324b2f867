// Answers each line of its input as a statement of ClickHouse. The arguments are its folder, and what follows each answer.
const { Session } = require("chdb");
const [folder, endMark] = process.argv.slice(1);
const session = new Session(folder);
require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (statement) => process.stdout.write(session.query(statement, "TabSeparated") + endMark + "\n"))
  .on("close", () => session.close());
