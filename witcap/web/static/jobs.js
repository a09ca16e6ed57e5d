// One job at a time for each tool. It goes on while another tool is open.
import { $ } from "./dom.js";
import { fail, failWith, say } from "./status.js";

const NOTICE_MILLISECONDS = 2000;

const running = new Map();

// Why the server has become slow, which a request that is waiting can't tell.
async function showNotice() {
  $("notice").textContent = await fetch("/notice").then((reply) => reply.json()).catch(() => "");
}

export function cancel(tool) {
  running.get(tool)?.abort();
  say("", tool);
}

export async function start(tool, work) {
  cancel(tool);
  const { signal } = running.set(tool, new AbortController()).get(tool);
  fail("", tool);
  say("Working…", tool);
  const asking = setInterval(showNotice, NOTICE_MILLISECONDS);
  try {
    await work(signal);
  } catch (error) {
    if (!signal.aborted) failWith(error, tool);
  }
  clearInterval(asking);
  if (!signal.aborted) say("", tool);
}
