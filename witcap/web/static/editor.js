// A figure's caption and alt text as the editor writes them, checked as they type.
import { post } from "./api.js";
import { badge, evidence, marked } from "./claims.js";
import { button, el, notes, text } from "./dom.js";
import { note, noted } from "./kept.js";

const PAUSE_MILLISECONDS = 400;
const LIKE_MARKUP = /\[\[|\{\{|''|<\/?[a-z]+\b[^<>]*>/;
const LEAST_COPIED = 1 / 3; // of another page's words, for it to be credited
const OPENED = "The wiki's diff is in another tab. See that you are logged in there, and publish it if it is right.";

const oneLine = (typed) => typed.trim().replace(/\s+/g, " ");
const words = (said) => [...new Intl.Segmenter([], { granularity: "word" }).segment(said.toLowerCase())].filter((part) => part.isWordLike).map((part) => part.segment);

export class Editor {
  // `showChanges` opens the edit of all the article's figures.
  constructor(article, figure, showChanges) {
    Object.assign(this, { article, figure });
    this.key = `draft ${article.url} ${figure.file_name} ${figure.use}`;
    this.old = { caption: figure.caption, alt: figure.lacks_alt ? "" : figure.alt };
    // Only a field that was typed in has an entry: its text, and the article's at the time.
    this.draft = noted(this.key) ?? { earlier: [] };
    this.offers = [];
    this.fields = { caption: this.field("caption"), alt: this.field("alt") };
    this.wikitext = el("input", { type: "checkbox", checked: this.draft.isWikitext, onchange: () => this.changed("caption") });
    this.asking = el("label", { className: "check" }, this.wikitext, " Read it as wikitext");
    this.verdict = el("div", { className: "checked", ariaLive: "polite" });
    this.opener = Object.assign(button("Show changes", () => this.open(showChanges), figure.file_name), { className: "primary" });
    this.outcome = el("div", { role: "status" });
    this.node = el("details", { className: "editor", open: this.isBegun },
      el("summary", {}, "Edit"),
      this.offers,
      el("label", {}, "Your caption", this.fields.caption),
      this.asking,
      this.verdict,
      el("label", {}, "Your alt text", this.fields.alt),
      this.opener,
      this.outcome);
    this.showControls();
    if (this.choice) this.check();
  }

  // What was typed over a text that someone has since changed is offered, and not put in its place.
  field(name) {
    const { typed, over } = this.draft[name] ?? {};
    const stands = over === this.old[name] || this.draft.earlier.includes(this.old[name]);
    if (typed && !stands && ![over, this.old[name]].includes(oneLine(typed))) {
      this.offers.push(text("note", "This has changed since you typed ", el("q", { dir: "auto" }, typed), " ", button("Use", () => this.fill(name, typed, this.draft.copied), typed)));
    }
    return el("textarea", { rows: 2, dir: "auto", value: (stands ? typed : null) ?? this.old[name], oninput: () => this.changed(name) });
  }

  get isBegun() {
    return Boolean(this.choice) || this.offers.length > 0;
  }

  // What differs from the article, or null. An emptied field changes nothing.
  get choice() {
    const [caption, alt] = ["caption", "alt"].map((name) => {
      const typed = oneLine(this.fields[name].value);
      return typed === this.old[name] ? "" : typed;
    });
    const { position } = this.figure;
    return caption || alt ? { position, caption, alt, wikitext: this.wikitext.checked, copied_from: this.credit(caption), earlier: this.draft.earlier } : null;
  }

  credit(caption) {
    const { text: copied = "", page_url = "" } = this.draft.copied ?? {};
    const [theirs, own] = [words(copied), new Set(words(caption))];
    return theirs.filter((word) => own.has(word)).length > LEAST_COPIED * theirs.length ? page_url : "";
  }

  // `copied` is another page's caption.
  fill(name, value, copied) {
    if (name === "caption") this.draft.copied = copied;
    this.node.open = true;
    this.fields[name].value = value;
    this.fields[name].focus();
    this.changed(name);
  }

  // The editor may save it on the wiki, and then amend it here.
  remember({ caption, alt }) {
    this.draft.earlier = [...new Set([...this.draft.earlier, caption, alt])].filter(Boolean).slice(-100);
    note(this.key, this.draft);
  }

  changed(name) {
    Object.assign(this.draft, { [name]: { typed: this.fields[name].value, over: this.old[name] }, isWikitext: this.wikitext.checked });
    note(this.key, this.draft);
    this.showControls();
    this.verdict.ariaBusy = true;
    clearTimeout(this.pause);
    this.pause = setTimeout(() => this.check(), PAUSE_MILLISECONDS);
  }

  showControls() {
    this.opener.disabled = !this.choice;
    this.asking.hidden = !this.wikitext.checked && !LIKE_MARKUP.test(this.fields.caption.value);
  }

  async open(showChanges) {
    const told = await showChanges().then(
      (edit) => [...notes([OPENED, ...edit.notes]), ...edit.errors.map((error) => text("error", `Left out of the edit: ${error}`))],
      (error) => [text("error", error.message)]);
    this.outcome.replaceChildren(...told);
    this.outcome.scrollIntoView({ block: "nearest" });
  }

  // One request at a time, as the server can't drop one that it has begun.
  async check() {
    if (this.isChecking) return;
    const typed = () => ({ caption: oneLine(this.fields.caption.value), alt: oneLine(this.fields.alt.value), wikitext: this.wikitext.checked });
    const asked = typed();
    this.isChecking = true;
    const shown = await this.checked(asked).catch((error) => [text("error", error.message)]);
    this.isChecking = false;
    if (JSON.stringify(typed()) !== JSON.stringify(asked)) return this.check();
    this.verdict.replaceChildren(...shown);
    this.verdict.ariaBusy = false;
  }

  async checked(typed) {
    if (!typed.caption) return this.figure.caption ? [text("hint", "With this empty, the caption stays as it is.")] : [];
    const { url: article, revision } = this.article;
    const result = await post("page/check", { article, revision, position: this.figure.position, ...typed });
    return [
      ...notes(result.notes),
      el("details", { open: result.verdict === "conflict" },
        el("summary", {}, badge(result.verdict), el("bdi", {}, marked(result.marks))),
        evidence(result.claims)),
      ...notes(result.style.map(({ message }) => message)),
    ];
  }
}
