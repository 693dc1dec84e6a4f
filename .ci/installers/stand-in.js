#!/usr/bin/env node
// Stands in for bugbot behind the launcher.
"use strict";

const fs = require("node:fs");
const { isatty } = require("node:tty");

const [command, ...args] = process.argv.slice(2);
if (command === "echo") {
  console.log(JSON.stringify({ args, input: fs.readFileSync(0, "utf8") }));
} else if (command === "exit") {
  process.exit(Number(args[0]));
} else if (command === "die") {
  if (args[0] === "SIGPIPE") process.on("SIGPIPE", () => {}).removeAllListeners("SIGPIPE");
  process.kill(process.pid, args[0]);
} else if (command === "listen") {
  const log = (line) => fs.appendFileSync(args[0], `${line}\n`);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) process.on(signal, () => log(signal));
  log([0, 1, 2].every(isatty) && fs.openSync("/dev/tty") ? "terminal" : "ready");
  setInterval(() => fs.existsSync(args[0]) || process.exit(), 20);
}
