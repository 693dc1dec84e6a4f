// Usage: node serve.js FOLDER
// Serves a release on loopback, and prints its address. Below /cut/, /gone/ and /moved/, archives fail in that way.
"use strict";

const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");

const server = http.createServer((request, response) => {
  const name = path.basename(request.url);
  const file = path.join(process.argv[2], name);
  const fault = name.endsWith(".tar.gz") ? path.dirname(request.url) : "/";
  if (fault === "/gone" || !fs.existsSync(file)) return response.writeHead(404).end();
  if (fault === "/moved") return response.writeHead(302, { Location: `/${name}` }).end();
  const body = fs.readFileSync(file);
  response.writeHead(200, { "Content-Length": body.length });
  if (fault === "/cut") return response.write(body.subarray(0, body.length / 2), () => response.destroy());
  response.end(body);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
