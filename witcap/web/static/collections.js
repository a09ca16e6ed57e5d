// Opening a category, a sheet or a folder, and the list of those that were opened before.
import { base64, MAX_FILE_BYTES, post } from "./api.js";
import { Chooser } from "./chooser.js";
import { $, button, el, text } from "./dom.js";
import { start } from "./jobs.js";
import { note, noted } from "./kept.js";
import { say } from "./status.js";

const TOOL = "collection";
const IS_READ = /\.(jpe?g|jfif|png|gif|webp|tiff?|bmp|avif|hei[cf]|jp2|xlsx|xlsm|xls|ods|[ct]sv|xmp|txt|json|caption)$/i;
const HINT = "Open a Commons category, a sheet or a folder of pictures, and choose a caption for each by keyboard. Your choices stay on this computer until you remove them.";

async function show(panel, collection, more = []) {
  const opened = await post("collection/open", { collection });
  note(TOOL, collection);
  const close = () => (note(TOOL, null), start(TOOL, () => list(panel)));
  new Chooser(panel, { ...opened, notes: [...opened.notes, ...more] }, close);
}

async function list(panel) {
  const item = ({ collection, name, total }) => {
    const remove = button("Remove", () => {
      if (remove.textContent === "Remove") remove.textContent = "Remove, with its choices";
      else start(TOOL, () => post("collection/remove", { collection }).then(() => list(panel)));
    }, name);
    const goOn = button("Go on", () => start(TOOL, () => show(panel, collection)), name);
    return el("li", { className: "usable" }, el("bdi", {}, `${name} (${total})`), el("div", { className: "actions" }, goOn, remove));
  };
  const earlier = await post("collection/listed", {});
  panel.replaceChildren(el("div", {}, text("card empty", HINT),
    earlier.length > 0 && el("div", { className: "card" }, el("h2", {}, "Opened before"), el("ul", { className: "neighbours" }, earlier.map(item)))));
}

// Of any other file only the name goes, since a raw file may share a picture's sidecar.
async function upload(collection, files, signal) {
  const large = files.filter(([name, file]) => IS_READ.test(name) && file.size > MAX_FILE_BYTES);
  for (const [number, [name, file]] of files.entries()) {
    say(`Reading file ${number + 1} of ${files.length}…`, TOOL);
    const data_base64 = IS_READ.test(name) && file.size <= MAX_FILE_BYTES ? await base64(file) : "";
    await post("collection/upload", { collection, name, data_base64 }, signal);
  }
  return large.length ? [`Too large to show here: ${large.length}, such as ${large[0][0]}. \`witcap caption --batch\` reads any size.`] : [];
}

export const collectionTool = {
  button: "Open",
  hint: HINT,
  async run(panel, signal) {
    const [sheet] = $("sheet").files;
    const inside = [...$("folder").files].map((file) => [file.webkitRelativePath.replace(/^[^/]*\//, ""), file]);
    const files = [...inside.filter(([name]) => !/(^|\/)\./.test(name)), ...(sheet ? [[sheet.name, sheet]] : [])];
    const category = files.length ? "" : $("category").value;
    if (!files.length && !category.trim()) throw new Error("Name a category, or choose a sheet or a folder.");
    const { collection } = await post("collection/new", {
      category,
      name: sheet?.name ?? files[0]?.[1].webkitRelativePath.split("/")[0] ?? "",
      sheet: sheet?.name ?? "",
      columns: $("columns").value.split("\n").filter((line) => line.trim()),
      depth: Number($("levels").value),
      language: $("wanted").value,
      template: $("template").value,
    }, signal);
    try {
      await show(panel, collection, await upload(collection, files, signal));
    } catch (error) {
      post("collection/remove", { collection }).catch(() => {});
      throw error;
    }
    $("sheet").value = $("folder").value = "";
  },
  restore: (panel) => (noted(TOOL) ? show(panel, noted(TOOL)) : Promise.reject()).catch(() => list(panel)).catch(() => {}),
};
