// Mocha's usual output, and a report beside it.
"use strict";

const { add } = require("./events.cjs");

const mocha = require("module").createRequire(process.env.ONRECORD_MOCHA)("../index.js");
const { Spec } = (mocha.default || mocha).reporters;

module.exports = function Reporter(runner, options) {
  const shown = new Spec(runner, options);
  runner.on("test", (test) => add("started", test.file, test.titlePath()));
  runner.on("pass", (test) => add("passed", test.file, test.titlePath()));
  runner.on("pending", (test) => add("skipped", test.file, test.titlePath()));
  runner.on("fail", (test, error) => {
    if (test.type === "test") return add("failed", test.file, test.titlePath(), error);
    // A hook failed, so the rest of its suite will not run.
    add("unloaded", test.file || (test.parent && test.parent.file), test.parent ? test.parent.titlePath() : [], error);
  });
  runner.on("end", () => add("ended"));
  return shown;
};
