// One job at a time for each tool. It goes on while another tool is open.
import { fail, say } from "./status.js";

const running = new Map();

export function cancel(tool) {
  running.get(tool)?.abort();
  say("", tool);
}

export async function start(tool, work) {
  cancel(tool);
  const { signal } = running.set(tool, new AbortController()).get(tool);
  fail("", tool);
  say("Working…", tool);
  try {
    await work(signal);
  } catch (error) {
    if (!signal.aborted) fail(error.message, tool);
  }
  if (!signal.aborted) say("", tool);
}
