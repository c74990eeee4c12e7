// Node loads this before any program. If the program is jest, vitest or mocha, it gains the flags for a report.
"use strict";

const RUNNERS = [
  [/\/(jest|jest-cli)\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/, jest],
  [/\/vitest\/vitest\.mjs$/, vitest],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, mocha],
];
const RUNS_NO_TESTS = /^(--version|--help|-h|--listTests|--showConfig|--clearCache|--init|list|bench|init)$/;

function jest(flags) {
  if (flags.some((flag) => /^--(json|output-?file)/i.test(flag))) return null;
  return [...withoutBail(flags), "--bail=0", "--json", `--outputFile=${takeUp("jest")}`];
}

function vitest(flags) {
  if (flags.some((flag) => /^--outputFile(=|$|\.json)|^(--reporter=)?json$/.test(flag))) return null;
  const usual = flags.some((flag) => flag.startsWith("--reporter")) ? [] : ["--reporter=default"];
  const report = ["--reporter=json", `--outputFile.json=${takeUp("jest")}`];
  return [...withoutBail(flags), "--bail=0", ...usual, ...report];
}

function mocha(flags) {
  process.env.ONRECORD_REPORT = takeUp("events");
  process.env.ONRECORD_MOCHA = require("fs").realpathSync(process.argv[1]);
  const { version } = require(require("path").join(process.env.ONRECORD_MOCHA, "../../package.json"));
  const goOn = parseInt(version) < 6 ? [] : ["--no-bail"];
  const isReporter = (flag) => flag === "--reporter" || flag === "-R";
  const others = withoutBail(flags).filter(
    (flag, at, all) => !isReporter(flag) && !isReporter(all[at - 1]) && !flag.startsWith("--reporter="),
  );
  return [...others, ...goOn, "--reporter", `${__dirname}/mocha_reporter.cjs`];
}

function withoutBail(flags) {
  const isBail = (flag) => /^(--bail(=.*)?|-b)$/.test(flag);
  return flags.filter((flag, at) => !isBail(flag) && !(isBail(flags[at - 1]) && /^\d+$/.test(flag)));
}

// The file is made at once: left empty, it shows that the runner started and did not finish.
function takeUp(format) {
  const report = `${process.env.ONRECORD_REPORTS}/${process.pid}-${Date.now()}.${format}`;
  require("fs").writeFileSync(report, "");
  delete process.env.ONRECORD_REPORTS;
  return report;
}

function askForAReport() {
  const fs = require("fs");
  if (!fs.existsSync(process.argv[1])) return;
  const program = fs.realpathSync(process.argv[1]);
  const runner = RUNNERS.find(([pattern]) => pattern.test(program));
  const words = process.argv.slice(2);
  if (!runner || words.some((word) => RUNS_NO_TESTS.test(word))) return;
  const flags = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  const changed = runner[1](flags);
  if (changed) process.argv.splice(2, flags.length, ...changed);
}

if (process.env.ONRECORD_REPORTS && process.argv[1]) askForAReport();
