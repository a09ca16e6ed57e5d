// One figure of an article: what the checks found, then people's captions, and suggestions last.
import { badge, evidence, marked, suggestions } from "./claims.js";
import { button, el, link, notes, percent, picture, text } from "./dom.js";

const section = (open, summary, ...children) => el("details", { open }, el("summary", {}, summary), ...children);

export function figureCard({ rule, forbids_generated }, figure, editor) {
  const showsFit = figure.fit !== null && figure.verdict !== "conflict" && !figure.swapped_with;
  const needsWork = !["fits", "unchecked"].includes(figure.verdict);
  // Where machine-written text is forbidden, nothing puts it into the edit.
  const generated = (summary, captions, field, open) => captions.length > 0 && section(open && !forbids_generated, summary,
    text(forbids_generated ? "note" : "hint", rule),
    suggestions(captions, (caption) => !forbids_generated && button("Use", () => editor.fill(field, caption.text), caption.text)));
  editor.node.open ||= needsWork;
  return el("article", { className: "card figure" },
    picture(figure.preview, figure.file_name),
    el("div", {},
      text("meta", badge(figure.verdict, showsFit ? `${figure.verdict} ${percent(figure.fit)}` : figure.verdict),
        ` ${figure.section || "Lead"} · ${figure.file_name}`),
      text("present", figure.caption ? marked(figure.marks) : "No caption yet"),
      figure.swapped_with && text("note", `It may have been swapped with that of ${figure.swapped_with}.`),
      notes(figure.style.map(({ message }) => message)),
      figure.claims.length > 0 && section(figure.verdict === "conflict", `Its claims: ${figure.claims_verdict}`, evidence(figure.claims)),
      figure.error && text("error", figure.error),
      figure.lacks_alt && text("hint", "It has no alt text of its own."),
      figure.existing.length > 0 && section(needsWork, "People's captions of this picture",
        el("ul", { className: "neighbours" }, figure.existing.map((other) =>
          el("li", { className: "usable" },
            el("span", { dir: "auto" }, other.text, " ", link(other.page_url, other.page_title)),
            button("Use", () => editor.fill("caption", other.text, other.page_url), other.text))))),
      editor.node,
      generated("Suggestions", figure.captions, "caption", needsWork),
      generated("Suggested alt text", figure.alts, "alt", true)));
}
