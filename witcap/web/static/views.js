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

function suggestions(captions) {
  const piece = ([words, marked]) => (marked ? el("mark", { title: "Not in the context" }, words) : words);
  return el("ol", { className: "suggestions" }, captions.map((caption) =>
    el("li", {},
      text("caption", caption.pieces.map(piece)),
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
      captions.some((caption) => caption.unsupported.length) &&
        text("hint", el("mark", {}, "Marked"), " names and numbers aren't in the context you gave.")),
    captionsOfPages("This picture on other pages", "People wrote these. If you reuse one, name its page in your edit summary.", existing),
    captionsOfPages("Nearest Wikipedia captions", "These belong to other images, so their names may not apply to yours.", neighbours),
    captionsOfPages("Captions on the same subject", "Found by the words of your file's name, description and title.", related),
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

const URGENCY = ["missing", "doubtful", "unchecked", "fits"];

export function articleView({ title, url, notes }) {
  return [el("h2", { dir: "auto" }, link(url, title)), ...notes.map((note) => text("note", note))];
}

// Figures arrive a few at a time. Inserting each in its place leaves the keyboard's focus alone.
export function addFigure(container, figure) {
  const verdict = figure.fit === null ? figure.verdict : `${figure.verdict} ${percent(figure.fit)}`;
  const card = el("article", { className: "card figure" },
    picture(figure.preview, figure.file_name),
    el("div", {},
      text("meta", el("span", { className: `badge ${figure.verdict}` }, verdict),
        ` ${figure.section || "Lead"} · ${figure.file_name}`),
      text("present", figure.caption || "No caption yet"),
      figure.error && text("error", figure.error),
      figure.captions.length > 0 &&
        el("details", { open: figure.verdict !== "fits" }, el("summary", {}, "Suggestions"), suggestions(figure.captions))));
  card.dataset.urgency = URGENCY.indexOf(figure.verdict);
  const later = [...container.querySelectorAll(".figure")].find((other) => other.dataset.urgency > card.dataset.urgency);
  container.insertBefore(card, later ?? null);
}
