// The least that a command can do: `node least.cjs SOCKET` greets the daemon, and prints its answer.
const socket = require("node:net").connect(process.argv[2]);
socket.write('{"type":"status"}\n');
socket.once("data", (answer) => {
  process.stdout.write(answer);
  socket.end();
});
