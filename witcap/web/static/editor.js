// A figure's caption and alt text as the editor writes them, checked as they type.
import { post } from "./api.js";
import { badge, evidence, marked } from "./claims.js";
import { el, notes, text } from "./dom.js";
import { note, noted } from "./kept.js";

const PAUSE_MILLISECONDS = 400;

const oneLine = (typed) => typed.trim().replace(/\s+/g, " ");

export class Editor {
  constructor(article, figure, onChange) {
    Object.assign(this, { article, figure, onChange });
    this.key = `draft ${article.url} ${figure.file_name} ${figure.use} ${figure.caption}`;
    this.old = { caption: figure.caption, alt: figure.lacks_alt ? "" : figure.alt };
    const draft = noted(this.key);
    this.copiedFrom = draft?.copiedFrom ?? "";
    const field = (name) => el("textarea", { rows: 2, dir: "auto", value: (draft ?? this.old)[name], oninput: () => this.changed() });
    this.fields = { caption: field("caption"), alt: field("alt") };
    this.verdict = el("div", { className: "checked", ariaLive: "polite" });
    this.node = el("details", { className: "editor", open: Boolean(this.choice) },
      el("summary", {}, "Edit"),
      el("label", {}, "Your caption", this.fields.caption),
      this.verdict,
      el("label", {}, "Your alt text", this.fields.alt));
    if (this.choice) this.check();
  }

  // What differs from the article, or null. An emptied field changes nothing.
  get choice() {
    const [caption, alt] = ["caption", "alt"].map((name) => {
      const typed = oneLine(this.fields[name].value);
      return typed === this.old[name] ? "" : typed;
    });
    return caption || alt ? { position: this.figure.position, caption, alt, copied_from: caption && this.copiedFrom } : null;
  }

  fill(name, value, page = "") {
    if (name === "caption") this.copiedFrom = page;
    this.node.open = true;
    this.fields[name].value = value;
    this.fields[name].focus();
    this.changed();
  }

  changed() {
    note(this.key, { caption: this.fields.caption.value, alt: this.fields.alt.value, copiedFrom: this.copiedFrom });
    this.onChange();
    this.verdict.ariaBusy = true;
    clearTimeout(this.pause);
    this.pause = setTimeout(() => this.check(), PAUSE_MILLISECONDS);
  }

  // One request at a time, as the server can't drop one that it has begun.
  async check() {
    if (this.isChecking) return;
    const typed = () => [this.fields.caption.value, this.fields.alt.value].map(oneLine);
    const [caption, alt] = typed();
    this.isChecking = true;
    const shown = await this.checked(caption, alt).catch((error) => [text("error", error.message)]);
    this.isChecking = false;
    if (typed().join("\n") !== `${caption}\n${alt}`) return this.check();
    this.verdict.replaceChildren(...shown);
    this.verdict.ariaBusy = false;
  }

  async checked(caption, alt) {
    if (!caption) return this.figure.caption ? [text("hint", "With this empty, the caption stays as it is.")] : [];
    const { url: article, revision } = this.article;
    const result = await post("page/check", { article, revision, position: this.figure.position, caption, alt });
    return [
      el("details", { open: result.verdict === "conflict" },
        el("summary", {}, badge(result.verdict), el("bdi", {}, marked(result.marks))),
        evidence(result.claims)),
      ...notes(result.style.map(({ message }) => message)),
    ];
  }
}
