// One article's figures and notes, and the edit that takes their new captions to the wiki.
import { el, link, text } from "./dom.js";
import { Editor } from "./editor.js";
import { figureCard } from "./figure-card.js";
import { showChanges } from "./show-changes.js";

const ALT_NOTE = "Figures with no alt text"; // each card says that itself

export class ArticleView {
  constructor(first) {
    this.article = { ...first, figures: [], notes: [], complete: true };
    this.cards = [];
    this.remarks = el("section", { className: "article" });
    this.add(first);
  }

  get isDone() {
    return Boolean(this.article.error) || this.article.figures.length === this.article.total;
  }

  add({ figures, notes, error, complete }) {
    const { article } = this;
    Object.assign(article, { error, complete: article.complete && Boolean(complete), notes: [...new Set([...article.notes, ...notes])] });
    const said = [...article.notes.filter((note) => !note.startsWith(ALT_NOTE)).map((note) => text("hint", note)), ...(error ? [text("error", error)] : [])];
    this.remarks.replaceChildren(...(said.length > 0 ? [el("h2", { dir: "auto" }, link(article.url, article.title)), ...said] : []));
    for (const figure of figures) {
      const editor = new Editor(article, figure, () => this.showChanges());
      article.figures.push(figure);
      this.cards.push({ figure, editor, node: figureCard(article, figure, editor) });
    }
  }

  async showChanges() {
    const editors = this.cards.map(({ editor }) => editor).filter((editor) => editor.choice);
    const choices = editors.map((editor) => editor.choice);
    const edit = await showChanges(this.article, choices);
    editors.forEach((editor, number) => editor.remember(choices[number]));
    return edit;
  }

  remove() {
    for (const { node } of this.cards) node.remove();
    this.remarks.remove();
  }
}
