// The results of the tools for one image, and of a search.
import { badge, copyButton, evidence, marked, suggestions } from "./claims.js";
import { el, link, notes, percent, picture, text } from "./dom.js";
import { withWikiName } from "./image.js";

const card = (...children) => el("div", { className: "card" }, ...children);

function suggested(heading, { captions, wiki_name, rule, forbids_generated }, advice) {
  return card(
    el("h2", {}, heading),
    text(forbids_generated ? "note" : "hint", rule),
    suggestions(captions, (caption) =>
      copyButton("Copy wikitext", () => withWikiName(caption.wikitext, wiki_name), caption.text)),
    advice);
}

function captionsOfPages(heading, explanation, captions) {
  return captions.length > 0 && card(
    el("h2", {}, heading),
    text("hint", explanation),
    el("ul", { className: "neighbours" }, captions.map((caption) =>
      el("li", { dir: "auto" }, caption.text, " ", link(caption.page_url, caption.page_title)))));
}

export function captionView(result) {
  const isUnsettled = result.captions.some((caption) => caption.verdict !== "supported");
  const where = result.from_starter ? ", in the small starter index" : "";
  return [
    notes(result.notes),
    captionsOfPages("This picture on other pages", "People wrote these. If you reuse one, name its page in your edit summary.", result.existing),
    suggested("Suggestions", result, isUnsettled && text("hint", "The evidence doesn't settle what is ", el("mark", {}, "marked"), ".")),
    captionsOfPages(`Nearest Wikipedia captions${where}`, "These belong to other images, so their names may not apply to yours.", result.neighbours.filter(({ near }) => near)),
    captionsOfPages(`Captions on the same subject${where}`, "Found by the words of your file's name, description and title.", result.related),
  ];
}

export function altView(result) {
  const advice = text("hint", "Only the picture can settle what is ", el("mark", {}, "marked"), ", so look before you use it.");
  return [notes(result.notes), suggested("Alt text", result, advice)];
}

export function checkView({ verdict, marks, claims, style, notes: said }) {
  return [
    notes(said),
    card(el("h2", {}, badge(verdict)), text("present", marked(marks)), evidence(claims)),
    style.length > 0 && card(
      el("h2", {}, "Style"),
      el("ul", { className: "neighbours" }, style.map(({ message }) => el("li", {}, message)))),
  ];
}

export function rankView({ ranking, fits, none_of_these, notes: said }) {
  return [
    notes(said),
    fits === false && text("note", "None fits this image well."),
    fits === null && text("note", "These models can't say whether any fits, as the text isn't English."),
    card(
      el("h2", {}, "Best first"),
      fits !== null && text("hint", `The percentage is the chance that a caption is this image's own. None of these: ${percent(none_of_these)}.`),
      el("ol", { className: "suggestions" }, ranking.map(({ text: caption, score, probability }) =>
        el("li", {},
          text("caption", caption),
          el("div", { className: "actions meta", title: `Score ${score}` },
            probability === null ? String(score) : [el("meter", { value: probability }), percent(probability)]))))),
  ];
}

export function searchView({ ranking }) {
  return [el("div", { className: "grid" }, ranking.map((hit) =>
    el("article", { className: "card" },
      picture(hit.preview, hit.caption),
      text("", hit.caption),
      text("meta", link(hit.page_url, hit.image.split(/[\\/]/).pop())))))];
}
