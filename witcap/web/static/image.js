// The chosen image: a file that was dropped, pasted or picked, or a link. The one before it stays,
// with all that was typed for it, until the server has read the new one.
import { base64, MAX_FILE_BYTES, post } from "./api.js";
import { clearContext, filledFields } from "./context.js";
import { $, required } from "./dom.js";
import { keepFields } from "./fields.js";
import { keep, note, noted, recall } from "./kept.js";
import { failWith } from "./status.js";

let current = null; // { id, file or link, preview }
let loading = null; // { link, done, controller }
let leaving = new AbortController();
export const imageChanges = new EventTarget();

export const restored = recall("image").then((earlier) => {
  if (earlier && earlier.id === noted("image")) show(earlier);
});

export const imageId = () => noted("image");

// Waits for an image that is loading. `gone` tells when another has taken its place.
export async function chosenImage() {
  await restored;
  while (loading || isNewLink()) {
    await (loading?.done ?? choose({ link: typedLink() })).catch((error) => {
      if (error.name !== "AbortError") throw error;
    });
  }
  if (!current) required("link", "Choose an image or paste a link first.");
  const gone = leaving.signal;
  return { gone, fields: await fieldsOf(current, $("name").value.trim()) };
}

// A pasted image is called image.png, so the user is asked.
export function withWikiName(wikitext, known) {
  if (known && !current.file) return wikitext;
  $("naming").hidden = false;
  const name = required("name", "What is this file called on the wiki? Fill in its name, and copy again.");
  const title = name.trim().replace(/^(file|image):/i, "").replaceAll("_", " ").replace(/[#<>[\]|{}]/g, "-");
  return wikitext.replace(/^\[\[File:[^|]*/, () => `[[File:${title}`);
}

const typedLink = () => $("link").value.trim();
const isNewLink = () => typedLink() && typedLink() !== current?.link;

async function fieldsOf({ file, link }, name) {
  if (!file) return { image: link };
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is over 29 MB. Use a smaller copy.`);
  return { image: name || file.name, image_base64: await base64(file) };
}

function choose(source) {
  loading?.controller.abort();
  const own = (loading = { link: source.link, controller: new AbortController() });
  $("drop").ariaBusy = true;
  return (own.done = load(source, own.controller.signal).finally(() => {
    if (loading === own) [loading, $("drop").ariaBusy] = [null, false];
  }));
}

async function load(source, signal) {
  const [filled, link] = [filledFields(), typedLink()];
  await restored;
  // The server decodes it, as a browser can't show a TIFF.
  const { preview, wiki_name } = await post("preview", await fieldsOf(source), signal);
  if (imageId()) clearContext(filled, $("name").value || current?.link || "An earlier image");
  if (source.file && typedLink() === link) $("link").value = "";
  $("name").value = source.file ? wiki_name : "";
  keepFields();
  show({ ...source, preview, id: crypto.randomUUID() });
  note("image", current.id);
  leaving.abort();
  leaving = new AbortController();
  imageChanges.dispatchEvent(new Event("change"));
  await keep("image", current);
}

function show(image) {
  current = image;
  $("preview").src = image.preview ?? "";
  $("preview").hidden = false;
  $("invitation").hidden = true;
  $("naming").hidden = !image.file;
}

function chooseFile(file) {
  if (file) choose({ file }).catch(failWith);
  $("file").value = "";
}

function chooseLink() {
  if (isNewLink() && typedLink() !== loading?.link) choose({ link: typedLink() }).catch(failWith);
}

$("file").addEventListener("change", () => chooseFile($("file").files[0]));
$("link").addEventListener("change", chooseLink);
$("link").addEventListener("input", ({ inputType }) => inputType === "insertFromPaste" && chooseLink());
addEventListener("paste", ({ clipboardData, target }) => {
  // A word processor copies a picture of its text along with the text.
  const isText = clipboardData.types.includes("text/plain") && target.matches?.("input:not([type=file]), textarea");
  if (!isText) chooseFile(clipboardData.files[0]);
});
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (event.dataTransfer.files[0]) event.preventDefault();
  chooseFile(event.dataTransfer.files[0]);
});
