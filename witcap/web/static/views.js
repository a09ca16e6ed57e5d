// Results as DOM nodes. Text only ever becomes a text node, never markup.

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const text = (className, ...children) => el("p", { className, dir: "auto" }, ...children);
const percent = (share) => `${Math.round(100 * share)}%`;

function link(url, label) {
  const isWeb = /^https?:\/\//i.test(url);
  return isWeb ? el("a", { href: url, target: "_blank", rel: "noreferrer" }, label || url) : label;
}

function picture(source, name) {
  return el("div", { className: "picture" }, source ? el("img", { src: source, alt: name }) : "No image");
}

function copyButton(label, value, subject) {
  const button = el("button", { type: "button", ariaLabel: `${label}: ${subject}` }, label);
  button.addEventListener("click", async () => {
    const copied = await navigator.clipboard.writeText(value).then(() => true, () => false);
    button.style.minWidth = `${button.offsetWidth}px`;
    button.textContent = copied ? "Copied" : "Blocked";
    setTimeout(() => (button.textContent = label), 1200);
  });
  return button;
}

const SOURCES = {
  description: "The description says ",
  "file-name": "The file's name says ",
  image: "The image looks like ",
  article: "The article says ",
};
const badge = (status, label = status) => el("span", { className: `badge ${status}` }, label);
const marked = (marks) => marks.map(([words, status]) =>
  (status === "supported" ? words : el("mark", { className: status, title: status }, words)));

function evidence(claims) {
  return el("ul", { className: "claims" }, claims.map(({ text: words, status, source, quote }) =>
    el("li", {}, badge(status), el("bdi", {}, words),
      source && text("meta", SOURCES[source], source === "image" ? quote : el("q", { dir: "auto" }, quote)))));
}

function suggestions(captions) {
  return el("ol", { className: "suggestions" }, captions.map((caption) =>
    el("li", {},
      el("div", {},
        text("caption", marked(caption.marks)),
        el("details", {}, el("summary", {}, caption.verdict), evidence(caption.claims))),
      el("div", { className: "actions" },
        copyButton("Copy", caption.text, caption.text),
        copyButton("Copy wikitext", caption.wikitext, caption.text)))));
}

export const hint = (message) => [text("card empty", message)];

function captionsOfPages(heading, explanation, captions) {
  return captions.length > 0 && el("div", { className: "card" },
    el("h2", {}, heading),
    text("hint", explanation),
    el("ul", { className: "neighbours" }, captions.map((caption) =>
      el("li", { dir: "auto" }, caption.text, " ", link(caption.page_url, caption.page_title)))));
}

export function captionView({ captions, neighbours, related, existing, notes }) {
  return [
    ...notes.map((note) => text("note", note)),
    el("div", { className: "card" },
      el("h2", {}, "Suggestions"),
      suggestions(captions),
      captions.some((caption) => caption.verdict !== "supported") &&
        text("hint", "The evidence doesn't settle what is ", el("mark", {}, "marked"), ".")),
    captionsOfPages("This picture on other pages", "People wrote these. If you reuse one, name its page in your edit summary.", existing),
    captionsOfPages("Nearest Wikipedia captions", "These belong to other images, so their names may not apply to yours.", neighbours),
    captionsOfPages("Captions on the same subject", "Found by the words of your file's name, description and title.", related),
  ].filter(Boolean);
}

export function altView({ captions, notes }) {
  return [
    ...notes.map((note) => text("note", note)),
    el("div", { className: "card" },
      el("h2", {}, "Alt text"),
      suggestions(captions),
      text("hint", "Only the picture can settle what is ", el("mark", {}, "marked"), ", so look before you use it.")),
  ];
}

export function checkView({ verdict, marks, claims, style, notes }) {
  return [
    ...notes.map((note) => text("note", note)),
    el("div", { className: "card" },
      el("h2", {}, badge(verdict)),
      text("present", marked(marks)),
      evidence(claims)),
    style.length > 0 && el("div", { className: "card" },
      el("h2", {}, "Style"),
      el("ul", { className: "neighbours" }, style.map(({ message }) => el("li", {}, message)))),
  ].filter(Boolean);
}

export function rankView({ ranking, fits }) {
  return [
    fits === false && text("note", "No candidate fits this image well."),
    el("div", { className: "card" },
      el("h2", {}, "Best first"),
      el("ol", { className: "suggestions" }, ranking.map(({ text: caption, score, probability }) =>
        el("li", {},
          text("caption", caption),
          el("div", { className: "actions meta", title: `Score ${score}` },
            probability === null ? String(score) : [el("meter", { value: probability }), percent(probability)]))))),
  ].filter(Boolean);
}

export function searchView({ ranking }) {
  return [el("div", { className: "grid" }, ranking.map((hit) =>
    el("article", { className: "card" },
      picture(hit.preview, hit.caption),
      text("", hit.caption),
      text("meta", link(hit.page_url, hit.image.split(/[\\/]/).pop())))))];
}

const URGENCY = ["conflict", "missing", "doubtful", "unchecked", "fits"];

export function articleView({ title, url, notes }) {
  return [el("h2", { dir: "auto" }, link(url, title)), ...notes.map((note) => text("note", note))];
}

// Figures arrive a few at a time. Inserting each in its place leaves the keyboard's focus alone.
export function addFigure(container, figure) {
  const showsFit = figure.fit !== null && figure.verdict !== "conflict" && !figure.swapped_with;
  const verdict = showsFit ? `${figure.verdict} ${percent(figure.fit)}` : figure.verdict;
  const card = el("article", { className: "card figure" },
    picture(figure.preview, figure.file_name),
    el("div", {},
      text("meta", badge(figure.verdict, verdict),
        ` ${figure.section || "Lead"} · ${figure.file_name}`),
      text("present", figure.caption ? marked(figure.marks) : "No caption yet"),
      figure.swapped_with && text("note", `It may have been swapped with that of ${figure.swapped_with}.`),
      figure.style.map(({ message }) => text("note", message)),
      figure.claims.length > 0 &&
        el("details", { open: figure.verdict === "conflict" },
          el("summary", {}, `Its claims: ${figure.claims_verdict}`), evidence(figure.claims)),
      figure.error && text("error", figure.error),
      figure.captions.length > 0 &&
        el("details", { open: figure.verdict !== "fits" }, el("summary", {}, "Suggestions"), suggestions(figure.captions)),
      figure.lacks_alt && text("note", "It has no alt text of its own."),
      figure.alts.length > 0 &&
        el("details", { open: true }, el("summary", {}, "Suggested alt text"), suggestions(figure.alts))));
  card.dataset.urgency = URGENCY.indexOf(figure.verdict);
  const later = [...container.querySelectorAll(".figure")].find((other) => other.dataset.urgency > card.dataset.urgency);
  container.insertBefore(card, later ?? null);
}
