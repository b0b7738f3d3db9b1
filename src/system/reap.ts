// The program that a watchdog becomes when its supervisor dies. Its argument is that supervisor's ledger.
import { Ledger } from "./ledger.js";

const folder = process.argv[2];
if (folder) await new Ledger(folder).reap();
