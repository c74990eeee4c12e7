// Writes the report that reports/events.py reads, a line at a time, so that a crash loses nothing.
"use strict";

const { openSync, writeSync } = require("fs"); // taken now, since a test may replace them
const { relative } = require("path");

const CAUSE_LENGTH = 2000;
const report = openSync(process.env.ONRECORD_REPORT, "a");
const root = process.env.ONRECORD_TEST_ROOT;

exports.add = (event, file, titles = [], cause = "") => {
  const group = file ? relative(root, file) : "";
  const name = [group, ...titles].filter(Boolean).join(" > ");
  writeSync(report, JSON.stringify({ event, name, group, cause: String(cause).slice(0, CAUSE_LENGTH) }) + "\n");
};
