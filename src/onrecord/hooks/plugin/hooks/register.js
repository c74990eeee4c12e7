// Holds each reply back until the gate has seen it. Nothing is decided here.
//
// The transcript on disk can lag, so this turn's calls are kept in memory, in the form of hook events, and handed
// over with the draft. An uncaught error would end the user's session, so a failure only marks the reply.
import { command } from "./command.js";

const OUTPUT = 64 * 1024; // characters kept of one text
const KEPT = 8 * 1024 * 1024; // of one turn's events; further texts keep 2 KB
const EVENTS = 20000;

let events = [];
let size = 0;
let complete = true;
let answered = null; // how many events there were at the last reply
let session = {};

function brief(value, depth = 0) {
  if (typeof value === "string") {
    const half = (size < KEPT ? OUTPUT : 2048) / 2;
    const kept = value.length > 2 * half ? value.slice(0, half) + "…[cut]…" + value.slice(-half) : value;
    size += kept.length;
    return kept;
  }
  if (value === null || typeof value !== "object") return value;
  if (depth > 3) return null;
  if (Array.isArray(value)) return value.slice(0, 200).map((item) => brief(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, brief(item, depth + 1)]));
}

function note(event) {
  try {
    if (events.length < EVENTS) events.push(brief(event));
    else complete = false;
  } catch {
    complete = false;
  }
}

function outcome(done) {
  if (done.deny !== undefined) return { hook_event_name: "PostToolUseFailure", error: done.deny };
  if (done.isError) return { hook_event_name: "PostToolUseFailure", error: done.text };
  // With the text at hand, the copies of whole files and outputs in the structured result are not needed.
  const { stdout, stderr, content, originalFile, structuredPatch, file, ...detail } = done.result ?? {};
  const window = file && { numLines: file.numLines, totalLines: file.totalLines };
  const response = done.text && typeof done.result === "object" ? { ...detail, file: window } : done.result;
  return { hook_event_name: "PostToolUse", text: done.text, tool_response: response };
}

async function gated($, draft, unfinished) {
  let cause;
  try {
    const here = { session_id: await $.session.id(), cwd: await $.session.cwd() };
    const said = { hook_event_name: "Reply", draft, unfinished, events, complete };
    const stdin = JSON.stringify({ ...session, ...here, ...said });
    const done = await $.process.run(command, { stdin });
    if (done.exitCode === 0) {
      const { reply, systemMessage } = JSON.parse(done.stdout);
      return reply ?? (systemMessage ? `${draft}\n\n${systemMessage}` : draft);
    }
    cause = `exit ${done.exitCode}`;
  } catch {
    cause = "it gave no answer";
  }
  return `${draft}\n\n[onrecord: unchecked. The gate could not run (${cause}). Run \`onrecord doctor\`.]`;
}

// The held chunks, with the reply in place of their text. The API refuses a message whose thinking blocks have moved
// or come last, so the reply takes the last text's place, and a mark stays wherever text parted other blocks.
function* replaced(held, reply) {
  const lastOf = new Map(held.filter((chunk) => chunk.kind === "text").map((chunk) => [chunk.index, chunk]));
  const end = [...lastOf.values()].pop();
  for (const chunk of held) {
    if (chunk.kind !== "text") yield chunk;
    else if (chunk === end) yield { ...chunk, text: reply };
    else if (chunk === lastOf.get(chunk.index) && !lastOf.has(chunk.index + 1)) yield { ...chunk, text: "…" };
  }
}

export function register(on) {
  on("classic.UserPromptSubmit", async ($, event, next) => {
    if (event.session_id !== session.session_id) answered = events.length;
    if (answered !== null) [events, size, complete, answered] = [events.slice(answered), 0, true, null];
    session = { session_id: event.session_id, transcript_path: event.transcript_path };
    note({ hook_event_name: "UserPromptSubmit", prompt: event.prompt });
    return next(event);
  });

  on("tool.call", async ($, event, next) => {
    const { tool, tool_use_id, agentId, ...input } = event;
    const { content, old_string, new_string, ...written } = input;
    const call = { tool_name: tool, tool_use_id, agent_id: agentId };
    note({ ...call, hook_event_name: "PreToolUse", tool_input: input.file_path ? written : input });
    const done = await next(event);
    try {
      note({ ...call, ...outcome(done) });
    } catch {
      complete = false;
    }
    return done;
  });

  on("turn.step", async function* ($, event, next) {
    const stream = next(event);
    let held = [];
    let isReply = !event.agentId; // until the step calls a tool
    let step;
    while (!(step = await stream.next()).done) {
      const chunk = step.value;
      if (chunk.kind === "tool") isReply = false;
      if (isReply && (held.length || chunk.kind === "text")) {
        held.push(chunk);
      } else {
        yield* held;
        held = [];
        yield chunk;
      }
    }
    const result = step.value;
    const draft = result?.answer;
    let reply = draft;
    if (draft && isReply) {
      // Claude Code asks for the rest of a message that ran out of tokens.
      reply = await gated($, draft, result.stopReason === "max_tokens");
      events = events.filter((one) => one.hook_event_name !== "Aside");
      answered = events.length;
    } else if (draft && !event.agentId) {
      note({ hook_event_name: "Aside", text: draft });
    }
    yield* reply === draft ? held : replaced(held, reply);
    return reply === draft ? result : { ...result, answer: reply };
  });
}
