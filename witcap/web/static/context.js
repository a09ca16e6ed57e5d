// The fields that belong to one image. When it goes they are put aside, and never thrown away.
import { $, button, el } from "./dom.js";
import { keepFields } from "./fields.js";
import { note, noted } from "./kept.js";

const NAMES = {
  title: "page_title",
  section: "section_title",
  context: "section_text",
  description: "file_description",
  date: "file_date",
  creator: "file_creator",
};
const FIELDS = [...Object.keys(NAMES), "beside", "written", "alt", "candidates"];
const MOST_KEPT = 100;

// `supplied` has each field that the file or its link filled in, with whether it is still unedited.
let { supplied, aside } = noted("own fields") ?? { supplied: {}, aside: [] };

export const filledFields = () => FIELDS.filter((id) => $(id).value);

// What was supplied isn't sent back, or it would take the place of the rest, such as the lead.
export const typedContext = () => Object.fromEntries(Object.keys(NAMES).map((id) => [id, supplied[id] ? "" : $(id).value]));

export function showContext(context, sent) {
  for (const [id, name] of Object.entries(NAMES)) {
    if (sent[id] || ($(id).value && !supplied[id])) continue;
    $(id).value = context[name];
    if (context[name]) supplied[id] = true;
    else delete supplied[id];
  }
  changed();
}

// `fields` were filled before the next image was chosen. What was typed since is that one's.
export function clearContext(fields, label) {
  putAside([...fields, ...Object.keys(supplied)], label);
  $("cleared").open = true;
  changed();
}

function putAside(fields, label) {
  const typed = fields.filter((id) => $(id).value.trim() && !supplied[id]);
  if (typed.length > 0) aside = [{ label, texts: Object.fromEntries(typed.map((id) => [id, $(id).value])) }, ...aside].slice(0, MOST_KEPT);
  for (const id of fields) {
    $(id).value = "";
    delete supplied[id];
  }
}

function bringBack(entry) {
  aside = aside.filter((other) => other !== entry);
  putAside(Object.keys(entry.texts), "Replaced");
  for (const [id, value] of Object.entries(entry.texts)) $(id).value = value;
  changed();
}

function changed() {
  note("own fields", { supplied, aside });
  keepFields();
  $("cleared").hidden = aside.length === 0;
  $("aside").replaceChildren(...aside.map((entry) =>
    el("li", { className: "usable" },
      el("span", { dir: "auto", title: entry.label }, Object.values(entry.texts).join(" · ")),
      button("Bring it back", () => bringBack(entry), entry.label))));
}

$("form").addEventListener("input", ({ target: { id } }) => {
  if (!supplied[id]) return;
  supplied[id] = false;
  changed();
});
changed();
