// The context fields, which belong to one image and must not pass to the next unseen.
import { $ } from "./dom.js";
import { note, noted } from "./kept.js";
import "./fields.js";

const NAMES = {
  title: "page_title",
  section: "section_title",
  context: "section_text",
  description: "file_description",
  date: "file_date",
  creator: "file_creator",
};
const FROM_AN_ARTICLE = ["title", "section", "context"];

// By field: what the file or its link supplied, and what was typed for the last result.
let { supplied, used } = noted("context") ?? { supplied: {}, used: {} };
let cleared = {};

// What was supplied isn't sent back, or it would take the place of the rest, such as the lead.
export function typedContext() {
  return Object.fromEntries(Object.keys(NAMES).map((id) => [id, $(id).value === supplied[id] ? "" : $(id).value]));
}

export function showContext(context, typed) {
  used = { ...typed, beside: $("beside").value };
  for (const [id, name] of Object.entries(NAMES)) {
    if (typed[id] || ![supplied[id], ""].includes($(id).value)) continue;
    $(id).value = context[name];
    supplied[id] = $(id).value; // as the field holds it, which may be without line breaks
  }
  note("context", { supplied, used });
}

export function clearContext(linkHasItsOwn) {
  for (const id of [...Object.keys(NAMES), "beside"]) {
    const { value } = $(id);
    if (value === supplied[id]) $(id).value = "";
    else if (value && (value === used[id] || (linkHasItsOwn && FROM_AN_ARTICLE.includes(id)))) {
      cleared[id] = value;
      $(id).value = "";
      $("cleared").hidden = false;
    }
  }
  [supplied, used] = [{}, {}];
  note("context", { supplied, used });
}

$("restore").addEventListener("click", () => {
  for (const [id, value] of Object.entries(cleared)) $(id).value = value;
  cleared = {};
  $("cleared").hidden = true;
});
