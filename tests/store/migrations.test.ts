import { expect, test } from "vitest";
import { migrate } from "../../src/store/migrations.js";
import { openDatabase } from "../../src/store/sqlite.js";

test("a feature's migration runs though the core has none of that number", () => {
  const database = openDatabase(":memory:");
  migrate(database, ":memory:", [{ 9: "CREATE TABLE late (word TEXT); INSERT INTO late VALUES ('ran')" }]);
  expect(database.prepare("SELECT word FROM late").all()).toMatchObject([{ word: "ran" }]);
  expect(database.prepare("PRAGMA user_version").get()).toMatchObject({ user_version: 9 });
  database.close();
});
