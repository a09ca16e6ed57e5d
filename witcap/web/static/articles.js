// Checking a list of articles, a figure at a time. What is asked for is settled at the start.
import { post } from "./api.js";
import { ArticleView } from "./article-view.js";
import { badge } from "./claims.js";
import { $, button, el, notes, required, text } from "./dom.js";
import { canWait } from "./figure-card.js";
import { start } from "./jobs.js";
import { keep, recall } from "./kept.js";
import { say } from "./status.js";

const TOOL = "article";
const READING = ["wheel", "touchmove", "pointerdown", "focusin"];

class Run {
  // `plan` has the links and the options. `articles` are those begun, in the same order.
  constructor(panel, plan, articles = []) {
    Object.assign(this, { plan, views: articles.map((article) => new ArticleView(article)) });
    this.tally = text("meta");
    this.goOn = button("Go on", () => start(TOOL, (signal) => this.finish(signal)));
    this.retry = button("Try again", () => start(TOOL, (signal) => this.again(signal)));
    [this.toDo, this.rest, this.late, this.remarks] = Array.from({ length: 4 }, () => el("div", {}));
    this.fold = el("details", { className: "rest" }, el("summary", {}), this.rest);
    const list = el("div", {}, this.toDo, this.fold, this.late, this.remarks);
    for (const type of READING) list.addEventListener(type, () => (this.isBeingRead = true), { passive: true });
    const overview = el("div", { className: "overview" }, this.tally, this.goOn, this.retry, button("Worst first", () => this.sort()));
    panel.replaceChildren(overview, ...notes(plan.notes), list);
    this.remarks.append(...this.views.map((view) => view.remarks));
    this.sort();
  }

  get begun() {
    return this.views.filter(Boolean);
  }

  // What was typed comes back, as each editor keeps its own draft.
  again(signal) {
    for (const [number, view] of this.views.entries()) {
      if (!view || view.article.complete) continue;
      view.remove();
      this.views[number] = null;
    }
    return this.finish(signal);
  }

  // Figures are added at the end, and sorted only if that moves nothing from under the reader.
  async finish(signal) {
    const top = scrollY;
    this.signal = signal;
    this.showTally();
    try {
      for (let number = 0; number < this.plan.links.length; number++) await this.check(number, signal);
      if (!this.isBeingRead && scrollY === top) this.sort();
    } finally {
      if (this.signal === signal) this.signal = null;
      this.showTally();
    }
  }

  async check(number, signal) {
    const { links, options } = this.plan;
    const place = links.length > 1 ? `Article ${number + 1} of ${links.length}: ` : "";
    while (!this.views[number] || !this.views[number].isDone) {
      const { url = links[number], revision = "", figures = [], total } = this.views[number]?.article ?? {};
      say(place + (total ? `${figures.length} of ${total} images checked…` : "reading the article…"), TOOL);
      const request = { ...options, article: url, revision, offset: figures.length, limit: 1 };
      let part = await post("page", request, signal).catch((error) => {
        if (signal.aborted || links.length === 1 || !error.status || error.status === 503) throw error;
        return { url, title: url, figures: [], notes: [], error: error.message };
      });
      const isRepeat = this.views.some((view, other) => other !== number && view?.article.url === part.url && view.article.revision === part.revision);
      if (isRepeat) part = { figures: [], notes: [], total: 0, complete: true }; // as a redirect is
      if (this.views[number]) this.views[number].add(part);
      else this.remarks.append((this.views[number] = new ArticleView(part)).remarks);
      for (const card of this.views[number].cards.filter(({ node }) => !node.parentNode)) {
        (this.fold.open && this.rest.firstChild ? this.late : this.placeOf(card)).append(card.node);
      }
      this.showTally();
      await keep(`${TOOL} ${number}`, { ...this.views[number].article, run: this.plan.run });
      signal.throwIfAborted();
    }
  }

  placeOf({ figure, editor }) {
    return canWait(figure) && !editor.isBegun ? this.rest : this.toDo;
  }

  sort() {
    const cards = this.begun.flatMap((view) => view.cards).sort((one, other) => one.figure.urgency - other.figure.urgency);
    for (const card of cards) this.placeOf(card).append(card.node);
    this.showTally();
  }

  showTally() {
    const figures = this.begun.flatMap((view) => view.article.figures);
    const counts = ["conflict", "missing", "doubtful"].map((verdict) => `${figures.filter((f) => f.verdict === verdict).length} ${verdict}`);
    const left = this.plan.links.length - this.begun.filter((view) => view.isDone).length;
    const failed = this.begun.filter((view) => !view.article.complete).length;
    const lacks = Object.entries({ unfinished: left, "with a fault": failed }).filter(([, count]) => count && !this.signal);
    const partial = lacks.map(([what, count]) => `${count} article${count === 1 ? "" : "s"} ${what}`).join(", ");
    this.tally.replaceChildren(partial && badge("partial", `Partial: ${partial}`), [`${figures.length} checked`, ...counts].join(" · "));
    this.goOn.hidden = Boolean(this.signal) || !left;
    this.retry.hidden = Boolean(this.signal) || !failed;
    this.fold.hidden = !this.rest.firstChild;
    this.fold.firstChild.textContent = `${this.rest.children.length} more, with nothing urgent`;
  }
}

export const articleTool = {
  button: "Check the articles",
  hint: "Name articles or a category to check all their images. Then correct a caption, and see the edit on the wiki before you save it there.",
  async run(panel, signal) {
    const articles = required("article-link", "Paste an article's link, or write its title.").split("\n");
    const check_only = $("check-only").checked;
    const options = { templates: $("templates").checked, check_only, suggest_alt: $("suggest-alt").checked && !check_only };
    const wanted = { articles, language: $("language").value.trim() || "en", depth: Number($("depth").value) };
    const found = await post("articles", wanted, signal);
    const plan = { links: found.articles, notes: found.notes, options, run: crypto.randomUUID() };
    await keep(TOOL, plan);
    await new Run(panel, plan).finish(signal);
  },
  async restore(panel) {
    const plan = await recall(TOOL);
    if (!plan) return;
    const articles = [];
    for (let one; (one = await recall(`${TOOL} ${articles.length}`))?.run === plan.run; ) articles.push(one);
    new Run(panel, plan, articles);
  },
};
