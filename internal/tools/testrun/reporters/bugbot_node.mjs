// A reporter for node --test that tells bugbot of each test.

import path from "node:path";
import { fileURLToPath } from "node:url";

const loadErrors = new Set([
  "MODULE_NOT_FOUND",
  "ERR_MODULE_NOT_FOUND",
  "ERR_REQUIRE_ESM",
  "ERR_UNKNOWN_FILE_EXTENSION",
  "ERR_PACKAGE_PATH_NOT_EXPORTED",
]);

const line = (status, file, name, reason = "") =>
  JSON.stringify({ status, file, name, reason: String(reason).slice(0, 1000) }) + "\n";

function statusOf(type, data) {
  const error = data.details?.error;
  if (data.skip || data.todo) return "skipped";
  if (type === "test:pass") return "passed";
  if (error?.failureType === "hookFailed" || loadErrors.has(error?.cause?.code)) return "broken";
  return "failed";
}

export default async function* report(events) {
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") {
      titles.length = data.nesting;
      titles.push(data.name);
    }
    if (type !== "test:pass" && type !== "test:fail") continue;

    const file = data.file?.startsWith("file:") ? fileURLToPath(data.file) : (data.file ?? "");
    const status = statusOf(type, data);
    const error = data.details?.error;
    const reason = error?.cause?.message ?? error?.message;
    if (data.nesting === 0 && path.resolve(data.name) === file) {
      // Node reports a file as a test when it holds none, or when its process failed.
      if (status === "failed" && error?.failureType !== "subtestsFailed") {
        yield line("broken", file, "", "it did not load, or its process ended early");
      }
    } else if (data.details?.type === "suite") {
      if (type === "test:fail" && error?.failureType !== "subtestsFailed") yield line("broken", file, "", reason);
    } else {
      yield line(status, file, [...titles.slice(0, data.nesting), data.name].join(" > "), reason);
    }
  }
}
