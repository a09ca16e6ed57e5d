// The form: which tool is chosen, what it sends, and what happens to the answer.
import * as views from "./views.js";

const $ = (id) => document.getElementById(id);
const MAX_FILE_BYTES = 29_000_000;
const FIGURES_AT_ONCE = 3;
const CONTEXT_FIELDS = {
  title: "page_title",
  section: "section_title",
  context: "section_text",
  description: "file_description",
  date: "file_date",
  creator: "file_creator",
};

let file = null;
let running = new AbortController();
let suppliedByLink = {}; // cleared with the image, unless the user has edited it

const TOOLS = {
  caption: {
    button: "Suggest captions",
    hint: "Add an image and its article's text to get five suggestions. A link to an image opened from an article (…#/media/File:…) brings its own context and description.",
    async run(signal) {
      const result = await post("caption", await figure(), signal);
      showFigure(result);
      $("results").replaceChildren(...views.captionView(result));
    },
  },
  "alt-text": {
    button: "Suggest alt text",
    hint: "Add an image to get short descriptions of what is visible, for readers who can't see it. The first use downloads a model of 1 GB.",
    async run(signal) {
      const result = await post("alt", { ...(await figure()), caption: $("beside").value }, signal);
      showFigure(result);
      $("results").replaceChildren(...views.altView(result));
    },
  },
  check: {
    button: "Check the caption",
    hint: "Add an image and its caption to see what the file's description, the picture and the article say of each claim.",
    async run(signal) {
      const caption = required("written", "Write the caption to check.");
      const result = await post("check", { ...(await figure()), caption, alt: $("alt").value }, signal);
      showFigure(result);
      $("results").replaceChildren(...views.checkView(result));
    },
  },
  rank: {
    button: "Rank captions",
    hint: "Add an image and some captions to see which fits it best.",
    async run(signal) {
      const captions = required("candidates", "Write at least one caption.").split("\n");
      const result = await post("rank", { ...(await figure()), captions }, signal);
      showPreview(result.preview);
      $("results").replaceChildren(...views.rankView(result));
    },
  },
  article: {
    button: "Check the article",
    hint: "Paste an article's link to check all its images. Conflicts come first, then missing and doubtful captions.",
    async run(signal) {
      const request = { article: required("article-link", "Paste an article's link."), templates: $("templates").checked, suggest_alt: $("suggest-alt").checked };
      for (let offset = 0, total = 1; offset < total; offset += FIGURES_AT_ONCE) {
        const part = await post("page", { ...request, offset, limit: FIGURES_AT_ONCE }, signal);
        if (offset === 0) $("results").replaceChildren(...views.articleView(part));
        if (part.total === 0) $("results").append(...views.hint("This article has no figures."));
        part.figures.forEach((one) => views.addFigure($("results"), one));
        total = part.total;
        $("status").textContent = `Checked ${offset + part.figures.length} of ${total} images…`;
      }
    },
  },
  search: {
    button: "Find images",
    hint: "Describe an image to find it among those of an index built with --images.",
    async run(signal) {
      const result = await post("search", { text: required("query", "Say what to look for.") }, signal);
      $("results").replaceChildren(...views.searchView(result));
    },
  },
};

const toolName = () => (Object.hasOwn(TOOLS, location.hash.slice(1)) ? location.hash.slice(1) : "caption");

function required(id, message) {
  if (!$(id).value.trim()) throw new Error(message);
  return $(id).value;
}

async function post(route, body, signal) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal };
  const response = await fetch(`/api/${route}`, options).catch(() => {
    throw new Error("witcap isn't answering. Is `witcap serve` still running?");
  });
  const result = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(result.error ?? `The server failed with status ${response.status}.`);
  return result;
}

async function figure() {
  const context = Object.fromEntries(Object.keys(CONTEXT_FIELDS).map((id) => [id, $(id).value]));
  if (!file) return { ...context, image: required("link", "Choose an image or paste a link first.").trim() };
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is over 29 MB. Use a smaller copy.`);
  const dataUrl = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`${file.name} can't be read.`));
    reader.readAsDataURL(file);
  });
  return { ...context, image: file.name, image_base64: dataUrl.split(",")[1] ?? "" };
}

function showPreview(source) {
  URL.revokeObjectURL($("preview").src);
  if (source) $("preview").src = source;
  $("preview").hidden = !source;
  $("invitation").hidden = Boolean(source);
}

function showFigure({ preview, context }) {
  showPreview(preview);
  for (const [id, name] of Object.entries(CONTEXT_FIELDS)) {
    if (!$(id).value) $(id).value = suppliedByLink[id] = context[name];
  }
}

function changeImage(chosen) {
  file = chosen;
  if (file) $("link").value = "";
  $("file").value = "";
  for (const [id, value] of Object.entries(suppliedByLink)) {
    if ($(id).value === value) $(id).value = "";
  }
  suppliedByLink = {};
  showPreview(file && URL.createObjectURL(file));
  reset();
}

function reset() {
  running.abort();
  $("status").textContent = "";
  $("error").hidden = true;
  $("results").replaceChildren(...views.hint(TOOLS[toolName()].hint));
}

function showTool() {
  const name = toolName();
  for (const part of document.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.includes(name);
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  $("submit").textContent = TOOLS[name].button;
  reset();
}

$("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  reset();
  const { signal } = (running = new AbortController());
  $("status").textContent = "Working…";
  try {
    await TOOLS[toolName()].run(signal);
    $("results").firstElementChild?.scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (signal.aborted) return;
    $("error").textContent = error.message;
    $("error").hidden = false;
  }
  $("status").textContent = "";
});
$("form").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
});
$("file").addEventListener("change", () => $("file").files[0] && changeImage($("file").files[0]));
$("link").addEventListener("input", () => changeImage(null));
$("preview").addEventListener("error", () => showPreview(null));
addEventListener("paste", ({ clipboardData }) => clipboardData.files[0] && changeImage(clipboardData.files[0]));
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files[0]) return;
  event.preventDefault();
  changeImage(event.dataTransfer.files[0]);
});
addEventListener("hashchange", showTool);
showTool();
