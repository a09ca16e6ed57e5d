// One figure of an article: what the checks found, then people's captions, and suggestions last.
import { badge, evidence, marked, suggestions } from "./claims.js";
import { button, el, link, notes, picture, text } from "./dom.js";

const section = (open, summary, ...children) => el("details", { open }, el("summary", {}, summary), ...children);

const mainLanguage = (code) => code.split("-")[0].replace(/^nb$/, "no");

export const canWait = ({ urgency }) => urgency >= 4;

export function figureCard({ url, title, language, rule, forbids_generated }, figure, editor) {
  const needsWork = !["fits", "unchecked"].includes(figure.verdict);
  const use = (caption, field, copied) => mainLanguage(caption.language || "en") === mainLanguage(language || "en")
    && button("Use", () => editor.fill(field, caption.text, copied), caption.text);
  // Where machine-written text is forbidden, nothing puts it into the edit.
  const generated = (summary, captions, field, open) => captions.length > 0 && section(open && !forbids_generated, summary,
    text(forbids_generated ? "note" : "hint", rule),
    suggestions(captions, (caption) => !forbids_generated && use(caption, field)));
  editor.node.open ||= needsWork;
  return el("article", { className: "card figure" },
    picture(figure.preview, figure.file_name),
    el("div", {},
      text("meta", badge(figure.verdict === "fits" ? figure.claims_verdict : figure.verdict, figure.label),
        " ", link(url, title), ` · ${figure.section || "Lead"} · `, link(figure.file_url, figure.file_name)),
      text("present", figure.caption ? marked(figure.marks) : "No caption yet"),
      text("to-check", figure.to_check),
      figure.description && text("hint", "The file's description: ", el("bdi", {}, figure.description)),
      notes(figure.style.map(({ message }) => message)),
      figure.claims.length > 0 && section(figure.verdict === "conflict", `Its claims: ${figure.claims_verdict}`, evidence(figure.claims)),
      figure.error && text("error", figure.error),
      figure.lacks_alt && text("hint", "It has no alt text of its own."),
      figure.existing.length > 0 && section(needsWork, "People's captions of this picture",
        el("ul", { className: "neighbours" }, figure.existing.map((other) =>
          el("li", { className: "usable" },
            el("span", { dir: "auto" }, other.text, " ", link(other.page_url, other.page_title)),
            use(other, "caption", other))))),
      editor.node,
      generated("Suggestions", figure.captions, "caption", needsWork),
      generated("Suggested alt text", figure.alts, "alt", true)));
}
