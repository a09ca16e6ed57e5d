// One article's figures, and the button that takes their new captions to the wiki.
import { button, el, link, notes, text } from "./dom.js";
import { Editor } from "./editor.js";
import { figureCard } from "./figure-card.js";
import { showChanges } from "./show-changes.js";
import { fail } from "./status.js";

const ORDER = ["conflict", "missing", "doubtful"];

export function urgency({ verdict, fit, lacks_alt }) {
  if (ORDER.includes(verdict)) return ORDER.indexOf(verdict) + (verdict === "doubtful" ? fit / 2 : 0);
  return ORDER.length + (lacks_alt ? 0 : 2) + (verdict === "fits" ? 1 : 0);
}

export class ArticleView {
  constructor(first) {
    this.article = { ...first, figures: [], notes: [] };
    this.editors = [];
    this.cards = new Map();
    this.opener = Object.assign(button("Show changes", () => this.showChanges(), first.title), { className: "primary", disabled: true });
    this.outcome = el("div", { role: "status" });
    this.figures = el("div", {});
    this.remarks = el("div", {});
    this.node = el("section", { className: "article" },
      el("div", { className: "article-head" }, el("h2", { dir: "auto" }, link(first.url, first.title)), first.total > 0 && this.opener),
      this.outcome,
      first.total === 0 && text("hint", "It has no figures."),
      this.figures,
      this.remarks);
    this.add(first);
  }

  add({ figures, notes: said, error }) {
    const { article } = this;
    article.error = error;
    article.notes = [...new Set([...article.notes, ...said])];
    this.remarks.replaceChildren(...article.notes.map((note) => text("hint", note)), error ? text("error", error) : "");
    for (const figure of figures) {
      const editor = new Editor(article, figure, () => this.enable());
      article.figures.push(figure);
      this.editors.push(editor);
      this.figures.append(this.cards.set(figure, figureCard(article, figure, editor)).get(figure));
    }
    this.enable();
  }

  enable() {
    this.opener.disabled = !this.editors.some((editor) => editor.choice);
  }

  sort() {
    const sorted = this.article.figures.toSorted((one, other) => urgency(one) - urgency(other));
    this.figures.append(...sorted.map((figure) => this.cards.get(figure)));
  }

  async showChanges() {
    fail("");
    try {
      const { notes: said, errors } = await showChanges(this.article, this.editors.map((editor) => editor.choice).filter(Boolean));
      const opened = "The wiki's diff is in another tab. See that you are logged in there, and publish it if it is right.";
      this.outcome.replaceChildren(...notes([opened, ...said]));
      if (errors.length > 0) fail(`Left out of the edit: ${errors.join(" ")}`);
    } catch (error) {
      fail(error.message);
    }
  }
}
