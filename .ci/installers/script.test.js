// Tests install.sh against a loopback release of a stand-in program.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync, spawn, spawnSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, before, beforeEach, test } = require("node:test");

const script = fs.readFileSync(path.join(__dirname, "../../install.sh"), "utf8");
const root = fs.mkdtempSync(path.join(os.tmpdir(), "install test "));
const [release, home, tools, tmp] = ["release", "my home", "tools", "tmp"].map((name) => path.join(root, name));
const bin = path.join(home, ".local/bin");
const archive = "bugbot_1.2.3_linux_amd64.tar.gz";
const program = "#!/bin/sh\necho new\n";
// Root can write anywhere, and the script must do without it.
const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
const which = (name) => execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
const needed = ["sh", "awk", "cat", "chmod", "cp", "curl", "grep", "gzip", "mkdir", "mktemp", "mv", "rm", "sha256sum", "tar"].map(which);
let server, address;

function publish(text, name = archive) {
  fs.writeFileSync(`${release}/bugbot`, text);
  execFileSync("tar", ["-czf", name, "bugbot"], { cwd: release });
  const sum = createHash("sha256").update(fs.readFileSync(`${release}/${name}`)).digest("hex");
  fs.writeFileSync(`${release}/checksums.txt`, `${sum}  ${name}\n`);
}

function fakeTool(name, body) {
  fs.rmSync(`${tools}/${name}`, { force: true });
  fs.writeFileSync(`${tools}/${name}`, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

const platform = (system, machine) => fakeTool("uname", `case $1 in -s) echo ${system} ;; *) echo ${machine} ;; esac`);

function install(args = [], { input = script, PATH = tools } = {}) {
  return spawnSync("sh", ["-s", "--", "--version", "v1.2.3", "--from", address, ...args], {
    ...user, input, cwd: home, env: { HOME: home, TMPDIR: tmp, PATH }, encoding: "utf8", timeout: 20000,
  });
}

function assertInstalled(text, folder = bin) {
  assert.equal(fs.readFileSync(`${folder}/bugbot`, "utf8"), text);
  assert.deepEqual([fs.readdirSync(folder), fs.readdirSync(tmp)], [["bugbot"], []]);
}

function assertRefused(message, args) {
  const result = install(args);
  assert.match(result.stderr, message);
  assert.ok(result.status > 0);
  assertInstalled("old");
}

before(async () => {
  process.umask(0o022);
  fs.chmodSync(root, 0o755);
  server = spawn(process.execPath, [path.join(__dirname, "serve.js"), release]);
  address = String(await once(server.stdout, "data")).trim();
});

beforeEach(() => {
  for (const folder of [release, home, tools, tmp, bin]) {
    fs.rmSync(folder, { recursive: true, force: true });
    fs.mkdirSync(folder, { recursive: true });
    if (user.uid) fs.chownSync(folder, user.uid, user.gid);
  }
  for (const tool of needed) fs.symlinkSync(tool, `${tools}/${path.basename(tool)}`);
  platform("Linux", "x86_64");
  publish(program);
  fs.writeFileSync(`${bin}/bugbot`, "old");
});

after(() => {
  server.kill();
  fs.rmSync(root, { recursive: true });
});

test("replaces the copy in ~/.local/bin by a rename, and says if that is not on PATH", () => {
  fs.linkSync(`${bin}/bugbot`, `${home}/running`);
  assert.match(install().stdout, /my home\/.local\/bin is not on your PATH/);
  assertInstalled(program);
  assert.equal(fs.readFileSync(`${home}/running`, "utf8"), "old");
  assert.match(install([], { PATH: `${tools}:${bin}` }).stdout, /^Installed [^\n]*\n$/);
});

test("installs from a folder into a new one", () => {
  assert.equal(install([`--from=${release}/`, "--dir", "-new one/bin"]).status, 0);
  assertInstalled(program, `${home}/-new one/bin`);
});

test("picks the archive for macOS, and checks it with shasum", () => {
  platform("Darwin", "arm64");
  publish(program, "bugbot_1.2.3_darwin_arm64.tar.gz");
  fs.rmSync(`${tools}/sha256sum`);
  assertRefused(/neither sha256sum nor shasum/);
  fs.symlinkSync(which("shasum"), `${tools}/shasum`);
  assert.equal(install().status, 0);
  assertInstalled(program);
});

for (const [name, message, cause] of [
  ["a wrong checksum", /has the checksum \w+, not \w+/, () => fs.appendFileSync(`${release}/${archive}`, "x")],
  ["a missing checksum", /has no checksum for/, () => publish(program, `${archive}.sig`)],
  ["no checksums.txt", /checksums.txt answered 404/, () => fs.rmSync(`${release}/checksums.txt`)],
  ["an unknown system", /no release for Plan9/, () => platform("Plan9", "x86_64")],
  ["an unknown processor", /no release for Linux on riscv64/, () => platform("Linux", "riscv64")],
  ["a program that does not run", /does not run/, () => publish("#!/bin/sh\nexit 1\n")],
  ["no curl", /curl is not installed/, () => fs.rmSync(`${tools}/curl`)],
]) {
  test(`keeps the old copy on ${name}`, () => {
    cause();
    assertRefused(message);
  });
}

test("keeps the old copy when a download fails", () => {
  assertRefused(/tar.gz answered 404/, ["--from", `${address}/gone`]);
  assertRefused(/was cut short/, ["--from", `${address}/cut`]);
  assertRefused(/redirects to an address that is not https/, ["--from", `${address}/moved`]);
});

test("keeps the old copy in a folder that cannot be written", (t) => {
  fs.chmodSync(bin, 0o555);
  t.after(() => fs.chmodSync(bin, 0o755));
  assertRefused(/cannot write to .*\nChoose another folder/);
});

test("refuses wrong usage", () => {
  assertRefused(/--from is required/, ["--from="]);
  assertRefused(/is not a version/, ["--version", "../1"]);
  assertRefused(/--dir needs a value/, ["--dir"]);
});

test("takes plain http only for loopback", () => {
  fakeTool("curl", "exit 7"); // so that nothing is contacted, whatever the script decides
  for (const host of ["a.invalid", "localhost.invalid", "127.0.0.1.invalid", "localhost:80@a.invalid"]) {
    assertRefused(/plain http is only for loopback/, ["--from", `http://${host}/r`]);
  }
  for (const from of ["http://localhost:8000", "http://[::1]/r", "https://a.invalid"]) {
    assertRefused(/cannot download/, ["--from", from]);
  }
  assertRefused(/neither an https address nor a folder/, ["--from", "ftp://a.invalid"]);
});

test("runs nothing when it was cut short", () => {
  fakeTool("uname", "echo ran >&2");
  for (const { index } of script.trimEnd().matchAll(/\n/g)) {
    assert.doesNotMatch(install([], { input: script.slice(0, index) }).stderr, /^ran|install\.sh:/m);
  }
  assertInstalled("old");
});
