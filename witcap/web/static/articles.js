// Checking a list of articles, a figure at a time. What is asked for is settled at the start.
import { post } from "./api.js";
import { ArticleView, urgency } from "./article-view.js";
import { $, button, el, notes, required, text } from "./dom.js";
import { start } from "./jobs.js";
import { keep, recall } from "./kept.js";
import { say } from "./status.js";

const TOOL = "article";
const READING = ["wheel", "touchmove", "pointerdown", "focusin"];

const isDone = (article) => article.error || article.figures.length === article.total;

class Run {
  // `plan` has the links and the options. `articles` are those begun, in the same order.
  constructor(panel, plan, articles = []) {
    Object.assign(this, { panel, plan, views: articles.map((article) => new ArticleView(article)) });
    this.tally = text("meta");
    this.goOn = button("Go on", () => start(TOOL, (signal) => this.finish(signal)));
    this.sorter = button("Worst first", () => this.sort());
    this.list = el("div", {}, this.views.map((view) => view.node));
    for (const type of READING) this.list.addEventListener(type, () => (this.isBeingRead = true), { passive: true });
    panel.replaceChildren(el("div", { className: "overview" }, this.tally, this.goOn, this.sorter), ...notes(plan.notes), this.list);
    this.showTally();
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
    while (!this.views[number] || !isDone(this.views[number].article)) {
      const { url = links[number], revision = "", figures = [], total } = this.views[number]?.article ?? {};
      say(place + (total ? `${figures.length} of ${total} images checked…` : "reading the article…"), TOOL);
      const request = { ...options, article: url, revision, offset: figures.length, limit: 1 };
      const part = await post("page", request, signal).catch((error) => {
        if (signal.aborted || links.length === 1 || !error.status || error.status === 503) throw error;
        return { url, title: url, figures: [], notes: [], error: error.message };
      });
      if (this.views[number]) this.views[number].add(part);
      else this.list.append((this.views[number] = new ArticleView(part)).node);
      this.showTally();
      await keep(`${TOOL} ${number}`, { ...this.views[number].article, run: this.plan.run });
      signal.throwIfAborted();
    }
  }

  sort() {
    const worst = ({ article }) => Math.min(Infinity, ...article.figures.map(urgency));
    for (const view of this.views) view.sort();
    this.list.append(...this.views.toSorted((one, other) => worst(one) - worst(other) || 0).map((view) => view.node));
  }

  showTally() {
    const articles = this.views.map((view) => view.article);
    const figures = articles.flatMap((article) => article.figures);
    const counts = ["conflict", "missing", "doubtful"].map((verdict) => `${figures.filter((f) => f.verdict === verdict).length} ${verdict}`);
    const failed = articles.filter((article) => article.error).length;
    this.tally.textContent = [`${figures.length} checked`, ...counts, ...(failed ? [`articles not read: ${failed}`] : [])].join(" · ");
    this.goOn.hidden = Boolean(this.signal) || articles.filter(isDone).length === this.plan.links.length;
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
    new Run(panel, plan, articles).sort();
  },
};
