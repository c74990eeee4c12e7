// A reporter for `node --test` that prints nothing, and writes a report.
"use strict";

const { resolve } = require("path");
const { add } = require("./events.cjs");

module.exports = async function* report(source) {
  const titles = []; // of the latest test to start at each depth
  const files = []; // a test that a helper declares belongs to the file of the outermost one
  const errors = new Map(); // the latest error that each file printed
  for await (const { type, data } of source) {
    if (type === "test:stderr" && /^\w*Error\b/.test(data.message)) errors.set(data.file, data.message);
    if (type === "test:start") {
      titles[data.nesting] = data.name;
      files[data.nesting] = data.file;
    }
    if (type !== "test:pass" && type !== "test:fail") continue;
    const file = files[0] || data.file;
    const path = [...titles.slice(0, data.nesting), data.name];
    const error = data.details.error;
    if (data.nesting === 0 && resolve(data.name) === resolve(file || data.name)) {
      // The file itself is reported only if it declared no test, or its process failed.
      const own = resolve(data.name);
      add(error ? "unloaded" : "passed", own, [], errors.get(data.file) || errors.get(data.name) || error || "");
    } else if (data.details.type === "suite") {
      if (error && error.failureType !== "subtestsFailed") add("unloaded", file, path, error.cause || error);
    } else if (data.skip !== undefined || data.todo !== undefined) {
      add("skipped", file, path);
    } else {
      add(error ? "failed" : "passed", file, path, error ? error.cause || error : "");
    }
  }
  add("ended");
};
