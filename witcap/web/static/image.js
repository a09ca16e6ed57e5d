// The chosen image: a file that was dropped, pasted or picked, or a link.
import { post } from "./api.js";
import { clearContext } from "./context.js";
import { $, required } from "./dom.js";
import { keep, recall } from "./kept.js";
import { fail } from "./status.js";

const MAX_FILE_BYTES = 29_000_000;
const VIEWER_LINK = /#(\/media|mediaviewer)\//;

let file = null;
let previewing = new AbortController();
export const imageChanges = new EventTarget();

export async function chosenImage() {
  if (!file) return { image: required("link", "Choose an image or paste a link first.").trim() };
  const chosen = file;
  if (chosen.size > MAX_FILE_BYTES) throw new Error(`${chosen.name} is over 29 MB. Use a smaller copy.`);
  const dataUrl = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`${chosen.name} can't be read. Choose it again.`));
    reader.readAsDataURL(chosen);
  });
  return { image: $("name").value.trim() || chosen.name, image_base64: dataUrl.split(",")[1] ?? "" };
}

export function showPreview(source) {
  if (source) $("preview").src = source;
  $("preview").hidden = !source;
  $("invitation").hidden = Boolean(source);
  keep("image", { file, preview: source });
}

// A pasted image is called image.png, so the user is asked.
export function withWikiName(wikitext, known) {
  if (known && !file) return wikitext;
  $("naming").hidden = false;
  const name = required("name", "What is this file called on the wiki? Fill in its name, and copy again.");
  const title = name.trim().replace(/^(file|image):/i, "").replaceAll("_", " ").replace(/[#<>[\]|{}]/g, "-");
  return wikitext.replace(/^\[\[File:[^|]*/, () => `[[File:${title}`);
}

export async function restoreImage() {
  const earlier = await recall("image");
  if (!earlier || file) return;
  file = earlier.file;
  $("naming").hidden = !file;
  showPreview(earlier.preview);
}

async function change(chosen) {
  previewing.abort();
  const { signal } = (previewing = new AbortController());
  file = chosen;
  if (file) $("link").value = "";
  $("file").value = $("name").value = "";
  $("naming").hidden = !file;
  clearContext(VIEWER_LINK.test($("link").value));
  showPreview(null);
  imageChanges.dispatchEvent(new Event("change"));
  if (!file) return;
  try {
    // The server decodes it, as a browser can't show a TIFF.
    const { preview, wiki_name } = await post("preview", await chosenImage(), signal);
    showPreview(preview);
    $("name").value ||= wiki_name;
  } catch (error) {
    if (!signal.aborted) fail(error.message);
  }
}

$("file").addEventListener("change", () => $("file").files[0] && change($("file").files[0]));
$("link").addEventListener("input", () => change(null));
addEventListener("paste", ({ clipboardData }) => clipboardData.files[0] && change(clipboardData.files[0]));
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files[0]) return;
  event.preventDefault();
  change(event.dataTransfer.files[0]);
});
