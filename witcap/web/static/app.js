// The tabs and the form's button. The open tool is named in the address.
import { $, el, text } from "./dom.js";
import { imageChanges, restored as imageRestored } from "./image.js";
import { cancel, start } from "./jobs.js";
import { fail, showStatusOf } from "./status.js";
import { TOOLS } from "./tools.js";

const panels = Object.fromEntries(Object.keys(TOOLS).map((name) => [name, el("div", {})]));
const openTool = () => (Object.hasOwn(TOOLS, location.hash.slice(1)) ? location.hash.slice(1) : "caption");
const showHint = (name) => panels[name].replaceChildren(text("card empty", TOOLS[name].hint));

function showTool() {
  const name = openTool();
  for (const part of document.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(name);
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  $("submit").textContent = TOOLS[name].button;
  $("results").replaceChildren(panels[name]);
  showStatusOf(name);
}

Object.keys(TOOLS).forEach(showHint);
const restored = Promise.all([imageRestored, ...Object.entries(TOOLS).map(([name, tool]) => tool.restore(panels[name]))]);

$("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const name = openTool();
  await restored;
  if (!["article", "collection"].includes(name)) showHint(name);
  start(name, (signal) => TOOLS[name].run(panels[name], signal));
});
$("form").addEventListener("keydown", (event) => {
  // One link is the usual entry in a list of articles or categories, so Enter sends that too.
  const sends = event.ctrlKey || event.metaKey || (["article-link", "category"].includes(event.target.id) && !event.shiftKey);
  if (event.key !== "Enter" || event.isComposing || !sends) return;
  event.preventDefault();
  $("form").requestSubmit();
});
$("cancel").addEventListener("click", () => cancel(openTool()));
imageChanges.addEventListener("change", () => {
  for (const [name] of Object.entries(TOOLS).filter(([, { isForImage }]) => isForImage)) {
    fail("", name);
    showHint(name);
  }
});
addEventListener("hashchange", showTool);
showTool();
