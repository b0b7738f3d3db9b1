/** Replaces a folder's path wherever a store has it, and closes the store. The old path is left in no free page. */
export function moveStore(database, from, to) {
  const names = (sql) => database.prepare(sql).all();
  const tables = names("PRAGMA main.table_list").filter(({ type, name }) => type === "table" && !/^sqlite_/.test(name));
  for (const { name: table } of tables) {
    for (const { name } of names(`PRAGMA table_info(${table})`)) {
      const update = `UPDATE ${table} SET "${name}" = replace("${name}", ?1, ?2) WHERE instr("${name}", ?1)`;
      database.prepare(update).run(from, to);
    }
  }
  database.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  database.close();
}
