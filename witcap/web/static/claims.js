// Verdicts, claims and suggestions as nodes.
import { button, el, text } from "./dom.js";
import { fail } from "./status.js";

const SOURCES = {
  description: "The description says ",
  "file-name": "The file's name says ",
  image: "The image looks like ",
  article: "The article says ",
};

export const badge = (status, label = status) => el("span", { className: `badge ${status}` }, label);

export const marked = (marks) => marks.map(([words, status]) =>
  (status === "supported" ? words : el("mark", { className: status, title: status }, words)));

export function evidence(claims) {
  return el("ul", { className: "claims" }, claims.map(({ text: words, status, source, quote }) =>
    el("li", {}, badge(status), el("bdi", {}, words),
      source && text("meta", SOURCES[source], source === "image" ? quote : el("q", { dir: "auto" }, quote)))));
}

export function copyButton(label, value, subject) {
  return button(label, async ({ currentTarget: pressed }) => {
    try {
      fail("");
      const copied = await navigator.clipboard.writeText(value()).then(() => true, () => false);
      pressed.style.minWidth = `${pressed.offsetWidth}px`;
      pressed.textContent = copied ? "Copied" : "Blocked";
      setTimeout(() => (pressed.textContent = label), 1200);
    } catch (error) {
      fail(error.message);
    }
  }, subject);
}

// `action` gives the button that follows a suggestion's Copy, if any.
export function suggestions(captions, action) {
  return el("ol", { className: "suggestions" }, captions.map((caption) =>
    el("li", {},
      el("div", {},
        text("caption", marked(caption.marks)),
        el("details", {}, el("summary", {}, caption.kind ? `${caption.kind}${caption.weak ? ", weak" : ""} · ` : "", caption.verdict), evidence(caption.claims))),
      el("div", { className: "actions" }, copyButton("Copy", () => caption.text, caption.text), action(caption)))));
}
