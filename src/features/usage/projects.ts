import { projectOf } from "../../config/project.js";
import { asBytes, type Bytes, textOf } from "../../store/decode.js";
import type { Core } from "../feature.js";

/** Format 1 knew no projects. Its runs enter the ledger with their tree's directory, which is listed here. */
export const DIRECTORIES_TABLE = `
  CREATE TABLE usage_directories AS SELECT DISTINCT project AS directory FROM usage WHERE project IS NOT NULL`;

/** Puts those runs on the projects that their directories are in, which SQL cannot tell. */
export function placeInProjects({ database }: Core): void {
  const rows = database.all<{ directory: Bytes }>(`SELECT ${asBytes("directory")} FROM usage_directories`);
  if (rows.length === 0) return;
  const projects = rows.map(({ directory }) => [textOf(directory), projectOf(textOf(directory))]);
  const sql = "UPDATE usage SET project = value FROM json_each(?) WHERE project = key AND key != value";
  database.write(sql, JSON.stringify(Object.fromEntries(projects)));
  database.write("DELETE FROM usage_directories");
}
