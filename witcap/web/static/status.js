// The bar at the foot of the window: what the open tool is doing, or why it failed.
import { $ } from "./dom.js";

const doing = new Map(); // by tool
const faults = new Map();
let open = "";

export function showStatusOf(tool) {
  open = tool;
  $("status").textContent = doing.get(tool) ?? "";
  $("running").hidden = !doing.get(tool);
  $("error").textContent = faults.get(tool) ?? "";
  $("fault").hidden = !faults.get(tool);
}

export function say(message, tool = open) {
  doing.set(tool, message);
  showStatusOf(open);
}

export function fail(message, tool = open) {
  faults.set(tool, message);
  showStatusOf(open);
}

// Work that was called off hasn't failed.
export function failWith(error, tool = open) {
  if (error.name !== "AbortError") fail(error.message, tool);
}

$("dismiss").addEventListener("click", () => fail(""));
